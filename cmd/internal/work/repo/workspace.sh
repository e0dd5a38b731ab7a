# What a lane does inside a card's workspace, which it does only in the sandbox. Its arguments are a verb, the card's
# id, its title, the agent's name and the base's name, and then the verb's own.
set -eu
verb=$1 card=$2 title=$3 agent=$4 base=$5
shift 5
export GIT_AUTHOR_NAME="$agent" GIT_AUTHOR_EMAIL="$agent@board.invalid"
export GIT_COMMITTER_NAME="$agent" GIT_COMMITTER_EMAIL="$agent@board.invalid"
git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.quotePath=false -c commit.gpgSign=false -c gc.auto=0 "$@"; }

# No process of an earlier run is left, so any lock is a stale one.
rm -f .git/index.lock .git/HEAD.lock ".git/refs/heads/board/$card.lock"

# The files of the merge in progress that still have conflict markers.
unresolved() {
	[ -f .git/MERGE_HEAD ] || return 0
	git diff --name-only HEAD | while IFS= read -r file; do
		if grep -qs '^<<<<<<< ' -- "$file" && grep -qs '^>>>>>>> ' -- "$file"; then printf '%s\n' "$file"; fi
	done
}

# Commits whatever is there, and puts the card's branch at it, wherever the worker left HEAD.
save() {
	if [ -d .git/rebase-merge ] || [ -d .git/rebase-apply ]; then
		echo "A rebase is under way in the workspace. Finish it, or abort it."
		exit 1
	fi
	conflicts=$(unresolved)
	if [ -n "$conflicts" ]; then
		printf 'These files have conflict markers. Resolve them:\n%s\n' "$conflicts"
		exit 1
	fi
	git add --all
	if [ -f .git/MERGE_HEAD ] || ! git diff --cached --quiet; then
		git commit --quiet --no-verify --cleanup=whitespace -m "$title" -m "Board-Card: $card"
	fi
	git update-ref "refs/heads/board/$card" HEAD
	git symbolic-ref HEAD "refs/heads/board/$card"
}

case $verb in
save) save ;;
# Brings in each commit that is given, the base last. A conflict stays in the files, for the worker to resolve.
update)
	git config board.repo "$1"
	git update-ref "refs/heads/$base" "$2"
	shift 2
	save
	for commit in "$@"; do
		if ! git merge --quiet --no-edit -m "Bring $card up to date" "$commit"; then
			printf 'A merge of newer work into this branch is under way, with conflicts in the files below. Resolve them first.\n'
			git diff --name-only --diff-filter=U
			exit 1
		fi
	done
	;;
# What the setup made is no part of the change, even where .gitignore does not say so.
exclude)
	mkdir -p .git/info
	git ls-files --others --exclude-standard --directory | sed 's/[][*?\\]/\\&/g; s|^|/|' >.git/board-setup
	cat .git/board-setup >>.git/info/exclude
	;;
# Fails if there is work anywhere but on the card's branch.
whole)
	save
	[ -z "$(git rev-list -n 1 --all --not HEAD "refs/heads/$base")" ]
	;;
esac
