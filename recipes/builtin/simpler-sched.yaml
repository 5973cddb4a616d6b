name: simpler-sched
description: The phases of simpler's scheduler and orchestrator, from a profiling build that is undone afterwards
params:
  rounds:
    default: 10
    pattern: '[1-9][0-9]*'
    help: rounds with each build
  platform:
    help: what to build; by default the command's -p or --platform
    from: |
      echo {{command}} | sed -nE 's/.* (-p|--platform)[ =]?(a[0-9][a-z0-9]*).*/\2/p' | grep . ||
        { echo 'the command names no platform: add -p a2a3, or use --set platform=a2a3' >&2; exit 1; }
  python:
    help: the Python in which simpler is installed; by default the command's own, or the one beside its pytest
    from: |
      case {{command.0}} in
        python* | */python*) echo {{command.0}} ;;
        *) command -v "$(dirname "$(command -v {{command.0}})")/python3" || echo python3 ;;
      esac
  root:
    help: the folder that holds simpler_setup and the build
    from: |
      {{python}} -c '
      import importlib.util, pathlib, sys
      scripts = [pathlib.Path(word).resolve() for word in sys.argv[1:] if word.endswith(".py")]
      sys.path[:1] = [str(script.parent) for script in scripts]
      sys.path += [str(folder) for start in scripts + [pathlib.Path.cwd() / "_"] for folder in start.parents]
      print(pathlib.Path(importlib.util.find_spec("simpler_setup").submodule_search_locations[0]).resolve().parent)
      ' {{command}} 2>/dev/null || pwd

args: [--rounds, "{{rounds}}", --skip-golden]
record_env: ["SIMPLER_*", "PTO2_*"]
# Cases are announced on stdout and markers go to stderr. Only their order tells which rounds belong to which case.
pty: true
capture: []
# The ordinary build gives the times, and is put back after the pass that has its own.
build: ["{{python}}", "{{root}}/simpler_setup/build_runtimes.py", --platforms, "{{platform}}"]
require:
  - output: '\[STRACE\] v=\d+ .* name=(chip\.run|simpler_run|run_prepared) '
    hint: >-
      pytest needs -s; the multi-chip launcher discards the output unless you add --runtime NAME --level 3;
      --log-level warn and above hides the markers; a manual case needs --manual include
passes:
  sched:
    # simpler has options for the simulator alone; a board's cross compiler gets the macros through CXXFLAGS.
    # CMake reads those once and keeps them, so they must never reach the ordinary cache.
    # Keeping the caches apart also makes both builds incremental.
    build: |
      cache={{root}}/build/cache
      case {{platform}} in
        *sim)
          set -- --profiling-sched 1 --profiling-orch 1
          if [ -d "$cache" ]; then set -- "$@" --cache-dir "$cache-sched-profiling"; fi ;;
        *)
          export CXXFLAGS="$CXXFLAGS -DSIMPLER_SCHED_PROFILING=1 -DSIMPLER_ORCH_PROFILING=1"
          set -- --cache-dir "$cache-sched-profiling" ;;
      esac
      {{python}} {{root}}/simpler_setup/build_runtimes.py --platforms {{platform}} "$@"
    args: [--log-level, info]
    env:
      ASCEND_PROCESS_LOG_PATH: "{{out}}"
      ASCEND_GLOBAL_LOG_LEVEL: null # it would override --log-level
    capture: []
    require:
      - output: Scheduler Phase Breakdown
        file: "{{out}}/**/*.log"
        hint: >-
          only the tensormap_and_ringbuffer runtime logs its phases, and only if the test loads the libraries
          that were rebuilt in build/lib; see the build's log under hooks/, and --set root=DIR
