agents: {ada: {runtime: codex}}
repeat:
- {title: A, cron: '@daily'}
- {title: B, cron: '@daily', repo: ''}
repos: {shop: {path: ../shop}}