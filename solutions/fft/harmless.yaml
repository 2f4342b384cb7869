format: 1
advice:
  - kind: bank-conflicts
    reason: They come with the bit-reversed order that the lesson teaches, and it sends the student to see them.
