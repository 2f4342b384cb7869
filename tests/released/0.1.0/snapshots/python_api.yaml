ExerciseError:
  bases: [BaseException, Exception, UsageError, object]
Finding:
  constructor:
    parameters:
      kind: {position: 0, by_name: true, required: true}
      message: {position: 1, by_name: true, required: true}
      severity: {position: 2, by_name: true, default: '"error"'}
      file: {position: 3, by_name: true, default: 'null'}
      line: {position: 4, by_name: true, default: 'null'}
      other_line: {position: 5, by_name: true, default: 'null'}
      other_file: {position: 6, by_name: true, default: 'null'}
      kernel: {position: 7, by_name: true, default: 'null'}
      note: {position: 8, by_name: true, default: '""'}
      other_note: {position: 9, by_name: true, default: '""'}
      count: {position: 10, by_name: true, default: '1'}
  attributes:
    kind:
      gives: [str]
    message:
      gives: [str]
    severity:
      gives: [str]
      values: [advice, error]
    file:
      gives: [None, str]
    line:
      gives: [None, int]
    other_line:
      gives: [None, int]
    other_file:
      gives: [None, str]
    kernel:
      gives: [None, str]
    note:
      gives: [str]
    other_note:
      gives: [str]
    count:
      gives: [int]
Result:
  constructor:
    parameters:
      exercise: {by_name: true, required: true}
      status: {by_name: true, required: true}
      score: {by_name: true, required: true}
      max_score: {by_name: true, required: true}
      correct: {by_name: true, default: 'false'}
      seed: {by_name: true, required: true}
      sandbox: {by_name: true, required: true}
      device: {by_name: true, required: true}
      tests: {by_name: true, default: '[]'}
      findings: {by_name: true, default: '[]'}
      speed: {by_name: true, default: 'null'}
      parts: {by_name: true, default: '[]'}
      budgets: {by_name: true, default: '[]'}
      printed: {by_name: true, default: '""'}
      error: {by_name: true, default: 'null'}
      checks_skipped: {by_name: true, default: '[]'}
      versions: {by_name: true, required: true}
      hashes: {by_name: true, required: true}
  attributes:
    exercise:
      gives: [str]
    status:
      gives: [str]
      values: [error, failed, passed]
    score:
      gives: [None, float]
    max_score:
      gives: [float]
    correct:
      gives: [bool]
    seed:
      gives: [int]
    sandbox:
      gives: [str]
    device:
      gives: [object]
      attributes:
        kind:
          gives: [str]
          values: [cuda, virtual]
        name:
          gives: [str]
        note:
          gives: [str]
    tests:
      gives: [tuple]
      items:
        gives: [object]
        attributes:
          name:
            gives: [str]
          title:
            gives: [str]
          passed:
            gives: [bool]
          skipped:
            gives: [bool]
          message:
            gives: [str]
    findings:
      gives: [tuple]
      items:
        gives: [object]
        class: Finding
    speed:
      gives: [None, object]
      attributes:
        basis:
          gives: [str]
          values: [measured, modelled]
        ratio:
          gives: [float]
        size:
          gives: [dict]
          items:
            gives: [int]
        next_tier:
          gives: [None, object]
          attributes:
            within:
              gives: [float]
            points:
              gives: [float]
            needs_budgets:
              gives: [bool]
        share_of_peak:
          gives: [object]
          attributes:
            bandwidth:
              gives: [None, float]
            flops:
              gives: [None, float]
    parts:
      gives: [tuple]
      items:
        gives: [object]
        attributes:
          name:
            gives: [str]
            values: [budgets, correctness, speed]
          score:
            gives: [float]
          max_score:
            gives: [float]
    budgets:
      gives: [tuple]
      items:
        gives: [object]
        attributes:
          counter:
            gives: [str]
          value:
            gives: [float]
          min:
            gives: [None, float]
          max:
            gives: [None, float]
          met:
            gives: [bool]
          points:
            gives: [float]
          advice:
            gives: [str]
    printed:
      gives: [str]
    error:
      gives: [None, str]
    checks_skipped:
      gives: [tuple]
      items:
        gives: [str]
    versions:
      gives: [dict]
      items:
        gives: [str]
    hashes:
      gives: [dict]
      items:
        gives: [str]
    to_dict:
      parameters: {}
      returns:
        gives: [dict]
        items:
          gives: [Any]
    to_json:
      parameters: {}
      returns:
        gives: [str]
UsageError:
  bases: [BaseException, Exception, object]
grade:
  parameters:
    exercise:
      accepts: [PathLike, str]
      position: 0
      by_name: true
      required: true
    submission:
      accepts: [PathLike, str]
      position: 1
      by_name: true
      required: true
    device:
      accepts: [one of values]
      values: [auto, cuda, virtual]
      by_name: true
      default: '"auto"'
    sandbox:
      accepts: [one of values]
      values: [auto, docker, local, none]
      by_name: true
      default: '"auto"'
    seed:
      accepts: [None, int]
      by_name: true
      default: 'null'
    progress:
      accepts: [Callable, None]
      called_with: str
      by_name: true
      default: 'null'
  returns:
    gives: [object]
    class: Result
html_report:
  parameters:
    result:
      accepts: [object]
      class: Result
      position: 0
      by_name: true
      required: true
  returns:
    gives: [str]
