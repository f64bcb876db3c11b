# shellcheck shell=bash
# The recipes of docs/examples on a lab's two kernels. Each file is from a boot of its own: the arm64
# labs boot afresh each time, where the others resume a saved machine.
if [[ -z ${LAB_EXITLAB:-} ]]; then
    echo "skipped: give an arm64 build, as in: make ARCH=arm64 && make bench LAB_EXITLAB=build/arm64/exitlab"
    return
fi
cp "$(cd "$ROOT" && realpath "$LAB_EXITLAB")" exitlab
export PATH=$BUILD:$PATH GIT_CONFIG_GLOBAL=/dev/null
store=0000bed2000000b9 # to the null device

# boot_program FILE KERNEL BYTES
boot_program() {
    printf '#!/bin/sh\nexec "%s/tests/lab/lab" --kernel %s --put "%s" arm64 "$* --set bytes=%s"\n' \
        "$ROOT" "$2" "$top/exitlab" "$3" >"$1"
    chmod +x "$1"
}
top=$PWD
boot_program old 6.1 $store
boot_program new 6.12 $store
"$ROOT/docs/examples/ab.sh" ./old ./new insn --runs 5

# Both kernels take one exit for a store. So the change of kernel is innocent, and the fault is
# planted: the commit after it makes two stores.
git init -q history
cd history || return
for commit in "6.1 $store" "6.12 $store" "6.12 $store$store" "6.1 $store$store"; do
    # shellcheck disable=SC2086 # two words
    boot_program boot $commit
    git add boot
    git -c user.name=test -c user.email=test@example.org commit -q -m "$commit"
done
guilty=$(git rev-parse HEAD~)
git bisect start HEAD HEAD~3
METRIC=exits LIMIT=20 git bisect run "$ROOT/docs/examples/bisect.sh" ./boot ../before insn --runs 5 || true
echo
goal "git bisect names the commit that added an exit" "$(git bisect log | grep -c "^# first bad commit: .$guilty")" '>=' 1
