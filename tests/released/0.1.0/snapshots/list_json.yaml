gives: [array]
items:
  gives: [object]
  fields:
    id:
      gives: [string]
      always: true
    title:
      gives: [string]
      always: true
    folder:
      gives: [string]
      always: true
    track:
      gives: [string]
      always: true
    status:
      gives: [string]
      always: true
    best_score: {always: true}
    max_score:
      gives: [number]
      always: true
