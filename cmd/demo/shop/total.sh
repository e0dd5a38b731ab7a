# Prints what the goods that are named cost, in cents.
total=0
for item in "$@"; do
	total=$((total + $(sed -n "s/^$item //p" prices.txt)))
done
echo "$total"
