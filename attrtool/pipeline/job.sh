#!/bin/bash
# Runs one stage. Slurm sends USR1 shortly before the time limit: the stage then saves its work, and is requeued.
job=$SLURM_JOB_ID stage= at_limit=
if [[ $SLURM_ARRAY_TASK_ID ]]; then
  job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
  set -- "${@/.attrtool\/shard-TASK-/.attrtool/shard-$SLURM_ARRAY_TASK_ID-}"
fi
trap 'at_limit=yes; kill -TERM $stage' USR1
trap 'kill -TERM $stage' TERM
"$@" &
stage=$!
# A signal ends `wait` early, while the stage is still saving.
while kill -0 $stage 2> /dev/null; do wait $stage; done
wait $stage
status=$?
# The cap ends a stage that can never finish within the limit.
if [[ $at_limit ]] && ((status != 0 && ${SLURM_RESTART_COUNT:-0} < 50)); then
  echo "Near the time limit: requeueing job $job" >&2
  scontrol requeue "$job"
fi
exit $status
