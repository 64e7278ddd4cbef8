"""A plan as a script for bash or for Slurm. Everything that came from the user is quoted."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from attrtool.pipeline import work
from attrtool.pipeline.recipe import Plan, Step
from attrtool.stages.ownership import NOTES
from attrtool.stages.provenance import each

_SUBMIT = """\
# submit NAME JOBS_TO_WAIT_FOR [SBATCH_OPTION...] -- ATTRTOOL_ARGUMENT...    prints the job's number
submit() {
  local name=$1 after=$2 own=() number
  shift 2
  while [[ $1 != -- ]]; do own+=("$1"); shift; done
  shift
  number=$(sbatch --parsable --job-name="attrtool-$name" --output="$logs/%x-%j.log" --open-mode=append \\
    --requeue --signal=B:USR1@60 ${after:+"--dependency=afterok:$after" --kill-on-invalid-dep=yes} \\
    ${site[@]+"${site[@]}"} ${own[@]+"${own[@]}"} "$job" "${program[@]}" "$@" "${common[@]}") || return
  echo "$name: job ${number%%;*}" >&2
  echo "${number%%;*}"
}"""


def _arguments(step: Step) -> list[str]:
    """Return the command line that makes a step's call."""
    words, settings = step.stage.name.split(), step.stage.settings
    for name, value in step.inputs.items():
        declared = step.stage.inputs[name]
        flag = [declared.flag or f"--{name}"] if declared.help else []
        words += [word for one in each(value) for word in (*flag, _word(one))]
    for name, value in step.options.items():
        words += _option(settings.flag(name), value, settings.options()[name].opposite)
    return [*words, "--for-run", "-o", _word(step.output)]


def _option(flag: str, value: Any, opposite: str = "") -> list[str]:
    if isinstance(value, bool):
        return [flag] if value else opposite.split()
    return [f"{flag}={one}" for one in (value if isinstance(value, tuple) else [value])]


def _word(value: Path | str) -> str:
    """Keep a path from being read as an option."""
    return f"./{value}" if str(value).startswith("-") else str(value)


def _opening(
    plan: Plan, common: Mapping[str, Any], purpose: str, files: dict[Path, str], folders: Sequence[Path] = ()
) -> list[str]:
    folder = plan.request.work
    common = {"recipe": plan.request.recipe, "seed": plan.request.seed, **common}
    lines = [
        "#!/bin/bash",
        f"# {purpose} Run it again, and only what is missing or has changed is redone.",
        "# The classes and their split are fixed below. When they change, have `attrtool run` write the script anew.",
        "set -euo pipefail",
        f"cd {shlex.quote(str(Path.cwd()))}",
        f"program=({shlex.quote(sys.executable)} -P -m attrtool)",
        f"common=({shlex.join(word for name, value in common.items() for word in _option(f'--{name}', value))})",
        "",
        f"mkdir -p -- {shlex.join(map(str, (plan.request.work / NOTES, *folders)))}",
        "# A second run in this folder waits for the first.",
        f"exec 9> {shlex.quote(str(folder / work.LOCK))}",
        "if command -v flock > /dev/null; then flock 9; fi",
        *(_moving(path, folder / work.SET_ASIDE) for path in plan.set_aside),
        *(f"rm -f -- {shlex.quote(str(path))}" for path in plan.outdated),
    ]
    # With the word quoted, the shell expands nothing. No line of JSON is that bare word.
    return [*lines, *(f"cat > {shlex.quote(str(path))} << 'END'\n{text}END" for path, text in files.items()), ""]


def _moving(path: Path, folder: Path) -> str:
    """Return the line that moves a file into a folder, once."""
    source, target = shlex.quote(str(path)), shlex.quote(str(folder / path.name))
    return f"[[ -e {target} ]] || {{ mkdir -p -- {shlex.quote(str(folder))} && mv -- {source} {target}; }}"


def bash(plan: Plan, common: Mapping[str, Any]) -> str:
    """Return a script that runs the stages one after another. `common` has options for them all."""
    lines = _opening(plan, common, "Runs attrtool's stages in order.", plan.files)
    lines += ['attrtool() { "${program[@]}" "$@" "${common[@]}"; }', ""]
    return "\n".join([*lines, *(f"attrtool {shlex.join(_arguments(step))}" for step in plan.steps), ""])


def slurm(plan: Plan, common: Mapping[str, Any], site_options: Sequence[str], gpu_options: Sequence[str]) -> str:
    """Return a script that submits a job a stage. `gpu_options` go only to the stages that gain from a GPU."""
    job, logs = (plan.request.work / NOTES / "job.sh").absolute(), (plan.request.work / "logs").absolute()
    wrapper = resources.files(__package__).joinpath("job.sh").read_text(encoding="utf-8")
    lines = _opening(plan, common, "Submits attrtool's stages to Slurm.", {**plan.files, job: wrapper}, [logs])
    lines += [
        "unset ${!SLURM_ARRAY_@}  # submitted from a task of an array, the jobs would take that task for their own",
        f"job={shlex.quote(str(job))}",
        f"logs={shlex.quote(str(logs).replace('%', '%%'))}",
        f"site=({shlex.join(site_options)})",
        "",
        _SUBMIT,
        "",
    ]
    for step in plan.steps:
        own = [
            *([f"--array=0-{step.tasks - 1}"] if step.tasks else []),
            *(gpu_options if step.gains_from_gpu else []),
        ]
        after = ":".join(f"${_variable(name)}" for name in step.after)
        lines.append(
            f'{_variable(step.name)}=$(submit {step.name} "{after}" {shlex.join([*own, "--", *_arguments(step)])})'
        )
    return "\n".join([*lines, ""])


def _variable(stage: str) -> str:
    return stage.replace("-", "_")
