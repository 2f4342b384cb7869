format: 1
advice:
  - {kind: too-few-threads, reason: 'More warps for a row would each keep a list, and insert far more often.'}
