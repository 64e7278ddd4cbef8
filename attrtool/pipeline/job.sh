#!/bin/bash
# Runs one stage. Slurm sends USR1 shortly before the time limit: the stage then saves its work, and is requeued.
job=$SLURM_JOB_ID last=${!#}
if [[ ${last##*/} == shard-TASK-* ]]; then
  job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID name=${last##*/}
  set -- "${@:1:$#-1}" "${last%/*}/${name/TASK/$SLURM_ARRAY_TASK_ID}"
fi
"$@" &
stage=$! at_limit=
trap "at_limit=yes; kill -TERM $stage" USR1
trap "kill -TERM $stage" TERM
wait $stage
status=$?
if [[ $at_limit ]]; then
  wait $stage
  status=$?
  # The cap ends a stage that can never finish within the limit.
  if ((status != 0 && ${SLURM_RESTART_COUNT:-0} < 50)); then scontrol requeue "$job"; fi
elif ((status > 128)); then
  wait $stage
fi
exit $status
