#!/usr/bin/env bash
# slurm-cluster.sh [BUILD]: starts a three-node Slurm on loopback, gives its nodes faulty drivers,
# and checks what each hook does. Needs root, Debian's slurmctld, slurmd and slurm-client, and the
# tree that scripts/test.sh builds. With NHC_FOLDER set to a copy of NHC's source, it tries that too.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath "${1:-$root/build-dev}")
hooks=$root/packaging/hooks
work=$(mktemp -d)
export SLURM_CONF=$work/slurm.conf
stop() {
  jobs -p | xargs -r kill
  wait
  rm -rf "$work"
}
trap stop EXIT
cd "$work"

fail() {
  tail slurmctld.log node*/log
  sinfo --Node --format '%N %T %E'
  echo "FAILED: $*" >&2
  exit 1
}

# set_gpus NODE CUDA NVML: the settings of the node's fake drivers, as words. The first of a name wins.
set_gpus() {
  tr ' ' '\n' <<<"$2 gpus=2" | tac >"$1/lib/libcuda.so.1.conf"
  tr ' ' '\n' <<<"$3 gpus=2" | tac >"$1/lib/libnvidia-ml.so.1.conf"
}

# wait_for NODE STATE [CAUSE]
wait_for() {
  for _ in {1..90}; do
    [[ $(sinfo --noheader --nodes "$1" --format '%T %E' 2>/dev/null) == "$2 "*"${3:-}"* ]] && return
    sleep 1
  done
  fail "$1 did not become $2 ${3:-}"
}

expect_drained() {
  wait_for "$1" drained "gpuinfo: FAIL: $2"
  sinfo --noheader --nodes "$1" --format '  %N %T: %E'
}

repair() {
  set_gpus "$1" '' ''
  flock "$1/lock" sleep 0.5 # A check that has seen the fault may still be on its way to Slurm.
  scontrol update NodeName="$1" State=RESUME
  wait_for "$1" idle
}

for node in node1 node2 node3; do
  mkdir -p "$node"/{vendors,spool,lib,root}
  echo libpocl.so.2 >"$node/vendors/pocl.icd"
done

# The nodes share one machine, so each picks its drivers by its name.
cat >gpuinfo <<EOF
#!/bin/sh
node=$work/\${SLURMD_NODENAME:-node1}
OCL_ICD_VENDORS=\$node/vendors LD_LIBRARY_PATH=\$node/lib GPUINFO_SYSROOT=\$node/root \\
  POCL_CACHE_DIR=$work/cache exec $build/gpuinfo "\$@"
EOF
# A hook runs while its .on file exists, with that file's words as options.
for hook in health-check prolog epilog; do
  cat >"$hook" <<EOF
#!/bin/sh
export SLURM_CONF=$SLURM_CONF GPUINFO=$work/gpuinfo GPUINFO_LOCK=$work/\$SLURMD_NODENAME/lock PATH=$PATH
[ -e $work/$hook.on ] || exit 0
$hooks/slurm-$hook.sh \$(cat $work/$hook.on)
code=\$?
touch $work/\$SLURMD_NODENAME/$hook.done
exit \$code
EOF
done
chmod +x gpuinfo health-check prolog epilog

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
HealthCheckInterval=5
Prolog=$work/prolog
Epilog=$work/epilog
BatchStartTimeout=60
NodeName=node[1-3] NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=[16821-16823] CPUs=1
PartitionName=all Nodes=ALL Default=YES
EOF
slurmctld -D >slurmctld.log 2>&1 &
for node in node1 node2 node3; do slurmd -D -N "$node" >"$node/log" 2>&1 & done
for node in node1 node2 node3; do wait_for "$node" idle; done

echo "A driver that corrupts data is named by compare, and drained by a quick health check"
cp "$build/tests/fakes/wrapping_icd.so" faulty.so
printf 'at=read\ndo=flip\n' >faulty.so.conf
echo "$work/faulty.so" >node2/vendors/pocl.icd
GPUINFO=$work/gpuinfo salloc --quiet --nodes 3 "$hooks/slurm-fleet-check.sh" -d cpu >fleet.txt || true
[[ $(grep '^error' fleet.txt) == 'error: node2 failed with wrong-result'* ]] || fail "$(cat fleet.txt)"
echo '--level quick -d cpu' >health-check.on
expect_drained node2 wrong-result
cp node1/vendors/pocl.icd node2/vendors

echo "A node with no GPU is drained"
: >health-check.on
expect_drained node1 no-gpu
expect_drained node3 no-gpu
for node in node1 node2 node3; do
  set_gpus "$node" '' ''
  cp "$build/tests/fakes/fake_cuda.so" "$node/lib/libcuda.so.1"
  cp "$build/tests/fakes/fake_nvml.so" "$node/lib/libnvidia-ml.so.1"
done
for node in node1 node2 node3; do repair "$node"; done

echo "The health check drains for reset, reboot and replace"
faults=(remap_pending=1 lost=1 remap_failed=1)
causes=(row-remap gpu-lost row-remap)
for i in 0 1 2; do set_gpus "node$((i + 1))" '' "${faults[i]}"; done
for i in 0 1 2; do expect_drained "node$((i + 1))" "${causes[i]}"; done
for node in node1 node2 node3; do repair "$node"; done

echo "It drains for a hung driver, and not for a start of 20 s"
slow_cuda='at=cuInit do=slow milliseconds=20000'
slow_nvml='at=nvmlInit_v2 do=slow milliseconds=20000'
set_gpus node1 "$slow_cuda" "$slow_nvml"
set_gpus node2 'at=cuInit do=hang' ''
expect_drained node2 driver-hung
rm health-check.on
flock node1/lock true
wait_for node1 idle
repair node2

echo "The prolog lets a job start after 20 s, and keeps one off a faulty node"
touch prolog.on
sbatch --quiet --wait --nodelist node1 --output /dev/null --wrap 'touch started'
[[ -e started && -e node1/prolog.done ]] || fail "the job did not start"
set_gpus node1 '' remap_pending=1
job=$(sbatch --parsable --nodelist node1 --output /dev/null --wrap 'touch escaped')
expect_drained node1 row-remap
[[ ! -e escaped && $(squeue --noheader --jobs "$job" --format %T) == PENDING ]] || fail "the job was not requeued"
scancel "$job"
rm prolog.on
repair node1

echo "top names the job of a process, and the epilog drains for a process that is left"
ln -s /proc node3/root/proc
set_gpus node3 '' "0.compute=@$work/on-gpu"
mkdir node3/dev
# shellcheck disable=SC2016 # The job's shell expands it.
job=$(sbatch --parsable --nodelist node3 --output /dev/null --wrap 'exec 3>node3/dev/nvidia0; echo $$:512 >on-gpu; exec sleep 60')
until [[ -s on-gpu ]]; do sleep 0.2; done
SLURMD_NODENAME=node3 ./gpuinfo top | tee top.txt
grep -q "512 MiB.* job $job  *sleep 60" top.txt || fail "top did not name job $job"
scancel "$job"
rm on-gpu
wait_for node3 idle
echo --expect-idle >epilog.on
sleep 60 3>node3/dev/nvidia0 &
srun --quiet --nodelist node3 sh -c "echo $!:512 >on-gpu"
expect_drained node3 expectation-failed
kill $!
rm epilog.on node3/root/proc
repair node3

echo "The epilog finds what a job leaves behind"
touch epilog.on
srun --quiet --nodelist node3 sh -c 'echo remap_pending=1 >>node3/lib/libnvidia-ml.so.1.conf'
expect_drained node3 row-remap
rm epilog.on
repair node3
[[ -n ${NHC_FOLDER:-} ]] || exit 0

mkdir -p nhc/scripts
cp "$NHC_FOLDER/scripts/common.nhc" "$hooks/gpuinfo.nhc" nhc/scripts
echo '* || check_gpuinfo' >nhc/nhc.conf
run_nhc() {
  SLURMD_NODENAME=node1 GPUINFO=${GPUINFO:-$work/gpuinfo} GPUINFO_LOCK=$work/node1/lock GPUINFO_HOOKS=$hooks \
    setsid --wait bash "$NHC_FOLDER/nhc" -D "$work/nhc" -l "$work/node1/log" "$@" \
    HOSTNAME=node1 HELPERDIR="$NHC_FOLDER/helpers" >/dev/null || true
}

echo "NHC drains for reset, reboot and replace, and resumes a repaired node"
for i in 0 1 2; do
  set_gpus node1 '' "${faults[i]}"
  run_nhc
  expect_drained node1 "${causes[i]}"
  set_gpus node1 '' ''
  run_nhc
  wait_for node1 idle
done

echo "It drains for a hung driver, and not for a start of 20 s"
set_gpus node1 "$slow_cuda" "$slow_nvml"
run_nhc
wait_for node1 idle
set_gpus node1 'at=cuInit do=hang' ''
run_nhc
expect_drained node1 driver-hung

echo "It drains whatever the message holds"
cat >odd <<'EOF'
#!/bin/sh
echo "FAIL: odd: it's \$(touch ran) \`touch ran\` \"*\" '; touch ran; ' \\"
exit 1
EOF
chmod +x odd
GPUINFO=$work/odd run_nhc
expect_drained node1 odd
[[ ! -e ran ]] || fail "the message was run"

echo "It never resumes after an untested run"
for options in '-t 5' '-t 5 -f' '-t 5 -a'; do
  # shellcheck disable=SC2086 # These are several words.
  run_nhc $options
  # shellcheck disable=SC2086
  GPUINFO=$work/absent run_nhc $options
  expect_drained node1 odd
done
