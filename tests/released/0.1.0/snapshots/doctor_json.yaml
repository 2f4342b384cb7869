gives: [object]
fields:
  format:
    gives: [number]
    always: true
  healthy:
    gives: [boolean]
    always: true
  checks:
    gives: [array]
    items:
      gives: [object]
      fields:
        name:
          gives: [string]
          always: true
        state:
          gives: [string]
          always: true
        detail:
          gives: [string]
          always: true
        remedy:
          gives: [string]
          always: true
        figures:
          gives: [object]
          always: true
    always: true
