agents: {ada: {runtime: codex}}
caps: [{usd: 6}]
repeat: [{title: A, cron: '@monthly'}, {title: A, cron: '@weekly'}]