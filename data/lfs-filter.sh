# Stands in for Git LFS inside a run: `sh lfs-filter clean|smudge`.
#
# Each line of lfs-pairs has the id of a pointer and the id of its content, and git has both blobs.
# One of a pair is exchanged for the other. Anything else passes through as it is, so an edit is
# never replaced by a pointer to content that is stored nowhere.
set -eu
input=$(mktemp "$(git rev-parse --git-dir)/lfs-input.XXXXXX")
trap 'rm -f "$input"' EXIT
cat >"$input"
id=$(git hash-object --no-filters "$input")
if [ "$1" = clean ]; then
    other=$(sed -n "/ $id\$/ { s/ .*//p; q; }" "${0%/*}/lfs-pairs")
else
    other=$(sed -n "/^$id / { s/.* //p; q; }" "${0%/*}/lfs-pairs")
fi
if [ -n "$other" ]; then
    git cat-file blob "$other"
else
    cat "$input"
fi
