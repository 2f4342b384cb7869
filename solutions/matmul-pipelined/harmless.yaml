format: 1
advice:
  - {kind: too-few-threads, reason: 'The lesson is about few large blocks, which must hide their own waits.'}
