#!/usr/bin/env bash
# Tries ci/slurm.sh on a real one-node Slurm on loopback, whose two GPUs are the stand-in's. It needs
# root, and Debian's slurm-wlm and munge.
# shellcheck source=tests/acceptance/common.sh
source tests/acceptance/common.sh
command -v slurmctld >/dev/null || fail "install slurm-wlm"

state=$(mktemp -d)
chmod 755 "$state"
daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null; wait; rm -rf "$work" "$state"' EXIT
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state
SlurmdSpoolDir=$state
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:old:1,gpu:new:1
PartitionName=all Nodes=localhost Default=YES
END
printf 'Name=gpu Type=old File=/dev/zero\nName=gpu Type=new File=/dev/full\n' >"$state/gres.conf"
(umask 077 && head -c 64 /dev/urandom >"$state/munge.key")

munged -F --force --socket="$state/munge.socket" --key-file="$state/munge.key" --pid-file="$state/munge.pid" --seed-file="$state/munge.seed" &>"$state/munge.log" &
daemons+=($!)
sleep 1
slurmctld -D &>"$state/slurmctld.log" &
daemons+=($!)
slurmd -D -N localhost &>"$state/slurmd.log" &
daemons+=($!)

await() {
    for _ in $(seq 90); do
        "$@" && return
        sleep 1
    done
    tail -n 15 "$state"/*.log "$work"/out/*.log >&2
    fail "gave up waiting for: $*"
}
node_is_idle() {
    [[ $(sinfo -h -o %T 2>/dev/null) == idle ]]
}

await node_is_idle
WARPMARK=$warpmark with_standin ci/slurm.sh "$work/out" old new -- --small --filter 'coalescing/cop*'
await test -s "$work/out/report.html"
contains "$work/out/old.json" 'stand-in sm_75'
contains "$work/out/new.json" 'stand-in sm_90'
contains "$work/out/report.html" 'across stand-in cards'
echo "Slurm ran a job on each card, and then the report."
