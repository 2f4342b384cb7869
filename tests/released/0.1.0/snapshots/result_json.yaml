gives: [object]
fields:
  format:
    gives: [number]
    always: true
  exercise:
    gives: [string]
    always: true
  status:
    gives: [string]
    always: true
  score:
    gives: ['null', number]
    always: true
  max_score:
    gives: [number]
    always: true
  correct:
    gives: [boolean]
    always: true
  seed:
    gives: [number]
    always: true
  sandbox:
    gives: [string]
    always: true
  device:
    gives: [object]
    fields:
      kind:
        gives: [string]
        always: true
      name:
        gives: [string]
        always: true
      note:
        gives: [string]
        always: true
    always: true
  tests:
    gives: [array]
    items:
      gives: [object]
      fields:
        name:
          gives: [string]
          always: true
        title:
          gives: [string]
          always: true
        passed:
          gives: [boolean]
          always: true
        skipped:
          gives: [boolean]
          always: true
        message:
          gives: [string]
          always: true
    always: true
  findings:
    gives: [array]
    items:
      gives: [object]
      fields:
        kind:
          gives: [string]
          always: true
        severity:
          gives: [string]
          always: true
        file:
          gives: [string]
          always: true
        line:
          gives: ['null', number]
          always: true
        other_file: {always: true}
        other_line: {always: true}
        kernel:
          gives: ['null', string]
          always: true
        message:
          gives: [string]
          always: true
        note:
          gives: [string]
          always: true
        other_note:
          gives: [string]
          always: true
    always: true
  speed:
    gives: ['null', object]
    fields:
      basis:
        gives: [string]
        always: true
      ratio:
        gives: [number]
        always: true
      size:
        gives: [object]
        fields:
          n:
            gives: [number]
            always: true
        always: true
      next_tier:
        gives: ['null', object]
        fields:
          within:
            gives: [number]
            always: true
          points:
            gives: [number]
            always: true
          needs_budgets:
            gives: [boolean]
            always: true
        always: true
      share_of_peak:
        gives: [object]
        fields:
          bandwidth:
            gives: [number]
            always: true
          flops:
            gives: [number]
            always: true
        always: true
    always: true
  parts:
    gives: [array]
    items:
      gives: [object]
      fields:
        name:
          gives: [string]
          always: true
        score:
          gives: [number]
          always: true
        max_score:
          gives: [number]
          always: true
    always: true
  budgets:
    gives: [array]
    items:
      gives: [object]
      fields:
        counter:
          gives: [string]
          always: true
        value:
          gives: [number]
          always: true
        min:
          gives: ['null', number]
          always: true
        max:
          gives: [number]
          always: true
        met:
          gives: [boolean]
          always: true
        points:
          gives: [number]
          always: true
        advice:
          gives: [string]
          always: true
    always: true
  printed:
    gives: [string]
    always: true
  error:
    gives: ['null', string]
    always: true
  checks_skipped:
    gives: [array]
    always: true
  versions:
    gives: [object]
    fields:
      grader:
        gives: [string]
        always: true
      model:
        gives: [string]
        always: true
    always: true
  hashes:
    gives: [object]
    fields:
      exercise:
        gives: [string]
        always: true
      submission:
        gives: [string]
        always: true
    always: true
