want=400
got=$(sh total.sh bread milk)
echo "Bread and milk cost $got, and should cost $want."
[ "$got" = "$want" ]
