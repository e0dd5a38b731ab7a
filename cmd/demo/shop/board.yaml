# These agents are shell scripts. No model is involved.
agents:
  script-one: &script
    runtime: script
    command: [sh, script.sh]
    concurrency: 2
    done-on-exit: true
    variables: [DEMO_PAUSE]
  script-two: *script
  script-reviewer: *script

repos:
  shop:
    check:
      tests: sh test.sh
    reviewer: script-reviewer
