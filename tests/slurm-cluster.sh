#!/usr/bin/env bash
# Starts a three-node Slurm on loopback in which node2 has a faulty driver, and shows that
# `compare` names it and that the health check drains it. Needs root, Debian's slurmctld, slurmd
# and slurm-client, and the tree that scripts/test.sh builds.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${1:-$root/build-dev}
work=$(mktemp -d)
export SLURM_CONF=$work/slurm.conf
stop() {
  jobs -p | xargs -r kill
  wait
  rm -rf "$work"
}
trap stop EXIT
cd "$work"

for node in node1 node2 node3; do
  mkdir -p "$node/vendors" "$node/spool"
  echo libpocl.so.2 >"$node/vendors/pocl.icd"
done
cp "$build/tests/fakes/wrapping_icd.so" faulty.so
printf 'at=read\ndo=flip\n' >faulty.so.conf
echo "$work/faulty.so" >node2/vendors/pocl.icd

# The nodes share one machine, so each picks its drivers by its name.
cat >gpuinfo <<EOF
#!/bin/sh
OCL_ICD_VENDORS=$work/\${SLURMD_NODENAME:-node1}/vendors exec $build/gpuinfo "\$@"
EOF
cat >health-check <<EOF
#!/bin/sh
export SLURM_CONF=$SLURM_CONF GPUINFO=$work/gpuinfo GPUINFO_LOCK=$work/\$SLURMD_NODENAME/lock
export POCL_CACHE_DIR=$work/cache PATH=$PATH
[ ! -e $work/armed ] || exec $root/packaging/hooks/slurm-health-check.sh -d cpu
EOF
chmod +x gpuinfo health-check

cat >slurm.conf <<EOF
ClusterName=loopback
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
MpiDefault=none
StateSaveLocation=$work
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/%n/pid
SlurmdSpoolDir=$work/%n/spool
HealthCheckProgram=$work/health-check
HealthCheckInterval=10
NodeName=node[1-3] NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=[16821-16823] CPUs=1
PartitionName=all Nodes=ALL Default=YES
EOF
slurmctld -D >slurmctld.log 2>&1 &
for node in node1 node2 node3; do slurmd -D -N "$node" >"$node/log" 2>&1 & done

wait_for_nodes() {
  for _ in {1..90}; do
    [[ $(sinfo --noheader --states "$1" --format %N 2>/dev/null) == "$2" ]] && return
    sleep 1
  done
  tail slurmctld.log node*/log
  echo "FAILED: $2 did not become $1" >&2
  exit 1
}
wait_for_nodes idle 'node[1-3]'

POCL_CACHE_DIR=$work/cache GPUINFO=$work/gpuinfo \
  salloc --nodes 3 "$root/packaging/hooks/slurm-fleet-check.sh" -d cpu >fleet.txt || true
cat fleet.txt
[[ $(grep '^error' fleet.txt) == 'error: node2 failed [node-failed]' ]]

touch armed
wait_for_nodes drain node2
sinfo --list-reasons --format '%N %E'
sinfo --list-reasons --format %E | grep -q 'gpuinfo: FAIL: wrong-result'
echo "compare named node2, and the health check drained it"
