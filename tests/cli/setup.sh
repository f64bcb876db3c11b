# shellcheck shell=bash disable=SC2016 # the stand-ins' own variables
# make setup, against stand-ins for the package managers. tests/package/debian runs the real apt.

# stand_in NAME [CODE]: a program that adds its call to ./calls.
stand_in() {
    printf '#!/bin/bash\necho "%s $*" >>calls\n%s\n' "$1" "${2-}" >"bin/$1"
    chmod +x "bin/$1"
}

# setup_on OS_RELEASE: a machine on which nothing is installed but hwloc and libvirt-daemon.
setup_on() {
    mkdir -p bin
    echo "$1" >os-release
    : >calls
    export OS_RELEASE=$PWD/os-release PATH=$PWD/bin:$PATH
    stand_in sudo '"$@"'
    stand_in apt-get '[[ $1 != --simulate ]] || echo "${PLAN-}"'
    stand_in dpkg-query 'case $* in -W*) echo installed hwloc ;; *libvirt*) echo /lib/libvirtd.service ;; esac'
    stand_in rpm false
    stand_in dnf
    stand_in pacman '[[ $1 == -S ]]'
}

test_setup_removes_nothing_and_installs_no_emulator() {
    setup_on ID=debian
    expect 0 "$ROOT/tests/setup" "$ROOT"/{.,tests,tests/lab}/packages.txt
    has out '^Running, as root: .*apt-get .*install .*--no-remove .*cpio .*libjansson-dev'
    has calls '^apt-get -q .*install .*--no-remove'
    lacks calls 'hwloc|qemu|bochs'
}

test_setup_upgrades_a_library_but_no_service() {
    setup_on ID=debian
    PLAN='Inst libvirt-daemon [9.0] (9.1 Debian)' expect 1 "$ROOT/tests/setup" "$ROOT/packages.txt"
    has err 'would upgrade libvirt-daemon.*run: apt-get install'
    lacks calls '^apt-get -q .*install'
    PLAN='Inst zlib1g [1.2] (1.3 Debian)' expect 0 "$ROOT/tests/setup" "$ROOT/packages.txt"
    has calls '^apt-get -q .*install'
}

test_setup_knows_the_builds_packages_elsewhere_and_skips_the_labs() {
    local release call
    while IFS=@ read -r release call; do
        setup_on "$release"
        expect 0 "$ROOT/tests/setup" "$ROOT"/{.,tests/lab}/packages.txt
        has calls "$call"
        lacks calls cpio
        has err 'labs run only on Debian'
        lacks err equivalents
        EXITLAB_CACHE=$PWD/cache CI='' expect 77 "$ROOT/tests/lab/lab" --prepare svm
        lacks calls download
    done <<'END'
ID=ubuntu ID_LIKE=debian@^apt-get -q .*install .*libjansson-dev
ID=fedora@^dnf install .*jansson-devel
ID=rocky ID_LIKE='rhel centos fedora'@^dnf install .*jansson-devel
ID=arch@^pacman -S .* dtc jansson
END
    setup_on ID=other
    expect 0 "$ROOT/tests/setup" "$ROOT/packages.txt"
    has err 'equivalents.*libjansson-dev'
    lacks calls .
}
