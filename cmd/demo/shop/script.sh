# Stands in for a coding agent. It reads its card's brief, and makes the edit that was written for that title.
set -eu
brief=$(cat)
told() { case $brief in *"$1"*) ;; *) return 1 ;; esac }
say() { echo "$1" && sleep "$DEMO_PAUSE"; }
edit() { sed "$1" "$2" >edited && mv edited "$2"; }
sell() {
	if told 'conflicts with'; then say 'Keeping both sides of the conflict.'; else say "Adding $1."; fi
	edit '/^[<=>]/d' prices.txt
	grep -q "^$1 " prices.txt || echo "$1 $2" >>prices.txt
}

if [ "$BOARD_AGENT" = script-reviewer ]; then
	say 'Reading the diff.'
	if [ -f README.md ] && ! grep -q tax README.md; then
		board comment "$(board diff --json | sed 's/.*"branch":"board.\([^"]*\)".*/\1/')" 'Say that this includes tax.' --path README.md --line 3
		board redo 'See the comment on README.md.'
	else
		echo 'Approved by a script.'
	fi
	exit
fi

case $(echo "$brief" | head -n 1) in
*'Get the shop ready'*)
	say 'Reading the shop.'
	board graph apply plan.yaml
	board finish --done 'Tax and the two new goods can be built side by side. The README comes last.'
	;;
*'Add tax'*)
	if told 'should cost 480'; then rate=120; else rate=102; fi
	say "Multiplying the total by $rate%."
	edit "s|^echo .*|echo \$((total * $rate / 100))|" total.sh
	edit 's/^want=.*/want=480/' test.sh
	;;
*'Sell tea'*) sell tea 250 ;;
*'Sell cake'*) sell cake 450 ;;
*'Explain the total'*)
	say 'Writing README.md.'
	if told 'includes tax'; then tax=', with 20% tax'; else tax=; fi
	printf '# Shop\n\nTo see what goods cost%s, name them to total.sh.\n' "$tax" >README.md
	;;
*) say 'This script has no edit for that title.' ;;
esac
