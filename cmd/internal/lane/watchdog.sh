# Ends a worker and its children when this script's standard input closes, as it does however the lane dies.
# Until then it reads "worker PID" and, from a lane that is stopping the worker, "grace TENTHS-OF-A-SECOND".
worker= tenths=10
while read -r word number; do
	case $word in
	worker) worker=$number ;;
	grace) tenths=$number ;;
	esac
done
[ -n "$worker" ] || exit 0

# The worker's process groups that have a living member, as arguments for kill. Where /proc lists them,
# that is every group in its session: timeout(1) and shells with job control start groups of their own.
groups() {
	if [ -r /proc/self/stat ]; then
		cat /proc/[0-9]*/stat | LC_ALL=C sed -n "s/.*) [^Z] [0-9]* \([0-9]*\) $worker .*/-\1/p" | sort -u
	elif kill -s 0 -- "-$worker"; then
		echo "-$worker"
	fi
}

living=$(groups)
kill -s TERM -- $living
kill -s CONT -- $living
while [ -n "$living" ] && [ "$tenths" -gt 0 ]; do
	sleep 0.1
	tenths=$((tenths - 1))
	living=$(groups)
done
kill -s KILL -- $living "-$worker"
