# shellcheck shell=bash disable=SC2016 # the quoted text is jq's
# Memory nodes and the L3, which every boot checks against sysfs. in_lab is in guests.sh.

test_linux_has_three_nodes_and_no_l3() {
    in_lab <<'END'
guest nodes run --smp 3x1x1 --numa socket -- sh -c 'cat /sys/devices/system/node/node2/distance /sys/devices/system/node/has_memory'
guest hidden run linux.pipe --smp 1x2x1 --l3 off --samples 20
END
    measured nodes '.config.numa == "socket" and (.output | test("^[1-9][0-9] [1-9][0-9] 10\n0-2\n$"))'
    measured hidden '.config.l3 == "off"'
}

test_linux_nodes_lie_on_their_host_nodes() {
    is_x86 || skip "only svm has a lab with two nodes"
    LAB=svm-numa in_lab <<'END'
guest bound run --smp 2x1x1 --numa socket --pin 5,1 -- cat /sys/devices/system/node/node0/distance
guest zen1 run --smp 2x2x1 --pin mirror -- cat /sys/devices/system/cpu/cpu2/cache/index3/shared_cpu_list
cat /sys/devices/system/node/node0/distance >distance
END
    measured zen1 '.output == "2-3\n"'
    measured bound '.node_memory == "node 0: 100% on host node 1; node 1: 100% on host node 0"'
    measured bound ".output == \"$(cat distance)\\n\""
}
