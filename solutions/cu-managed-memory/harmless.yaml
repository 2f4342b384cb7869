format: 1
advice:
  - {kind: no-overlap, reason: "Managed memory moves whole here, and overlap is the next lesson."}
