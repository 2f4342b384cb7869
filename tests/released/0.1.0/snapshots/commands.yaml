arguments: {}
options:
  --version:
    accepts: [no value]
    default: 'false'
  --install-completion: {}
  --show-completion: {}
commands:
  grade:
    arguments:
      '1':
        accepts: [text]
        required: true
      '2':
        accepts: [text]
        required: true
    options:
      --device:
        values: [auto, cuda, virtual]
        default: '"auto"'
      --sandbox:
        values: [auto, docker, local, none]
        default: '"auto"'
      --seed:
        accepts: [integer]
        default: 'null'
      --format:
        values: [autolab, classroom50, gradescope, html, json, junit, prairielearn, text]
        default: '"text"'
  run:
    arguments:
      '1':
        accepts: [text]
        required: true
      '2':
        accepts: [text]
        many: true
        default: 'null'
    options:
      --profile:
        accepts: [no value]
        default: 'false'
      --report:
        accepts: [text]
        default: 'null'
      --device:
        values: [auto, cuda, virtual]
        default: '"virtual"'
      --gpus:
        accepts: [integer]
        minimum: 1
        maximum: 2
        default: '1'
    passes_on_the_rest: true
  list:
    arguments: {}
    options:
      --format:
        values: [json, text]
        default: '"text"'
  start:
    arguments:
      '1':
        accepts: [text]
        required: true
    options: {}
  watch:
    arguments:
      '1':
        accepts: [text]
        default: 'null'
      '2':
        accepts: [text]
        default: 'null'
    options:
      --device:
        values: [auto, cuda, virtual]
        default: '"auto"'
      --sandbox:
        values: [auto, docker, local, none]
        default: '"auto"'
      --seed:
        accepts: [integer]
        default: 'null'
  hint:
    arguments:
      '1':
        accepts: [text]
        required: true
    options:
      --all:
        accepts: [no value]
        default: 'false'
  submit:
    arguments:
      '1':
        accepts: [text]
        required: true
      '2':
        accepts: [text]
        required: true
    options:
      --server:
        accepts: [text]
        variable: WARPGRADE_SERVER
        default: '"http://127.0.0.1:8000"'
      --student:
        accepts: [text]
        default: 'null'
      --key:
        accepts: [text]
        default: 'null'
      --timeout:
        accepts: [number]
        minimum: 0
        default: '600'
      --format:
        values: [html, json, text]
        default: '"text"'
  doctor:
    arguments: {}
    options:
      --benchmark:
        accepts: [no value]
        default: 'false'
      --format:
        values: [json, text]
        default: '"text"'
  new:
    arguments:
      '1':
        accepts: [text]
        required: true
    options: {}
  verify:
    arguments:
      '1':
        accepts: [text]
        many: true
        default: 'null'
    options:
      --mutants:
        accepts: [integer]
        minimum: 0
        default: '16'
      --strict:
        accepts: [no value]
        default: 'false'
      --show:
        accepts: [text]
        many: true
        default: 'null'
      --jobs:
        accepts: [integer]
        minimum: 1
        default: 'null'
      --sandbox:
        values: [auto, docker, local, none]
        default: '"local"'
  batch:
    arguments:
      '1':
        accepts: [text]
        required: true
      '2':
        accepts: [text]
        required: true
    options:
      --out:
        accepts: [text]
        required: true
      --gradebook:
        accepts: [text]
        default: 'null'
      --column:
        accepts: [text]
        default: 'null'
      --jobs:
        accepts: [integer]
        minimum: 1
        default: 'null'
      --device:
        values: [auto, cuda, virtual]
        default: '"auto"'
      --sandbox:
        values: [auto, docker, local, none]
        default: '"auto"'
      --seed:
        accepts: [integer]
        default: 'null'
  serve:
    arguments: {}
    options:
      --port:
        accepts: [integer]
        minimum: 0
        maximum: 65535
        default: '8000'
      --data:
        accepts: [text]
        default: 'null'
      --host:
        accepts: [text]
        default: '"127.0.0.1"'
      --workers:
        accepts: [integer]
        minimum: 0
        default: '1'
      --sandbox:
        values: [auto, docker, local, none]
        default: '"auto"'
      --sign-in:
        accepts: [text]
        default: 'null'
  worker:
    arguments: {}
    options:
      --data:
        accepts: [text]
        default: 'null'
      --device:
        values: [auto, cuda, virtual]
        default: '"auto"'
      --sandbox:
        values: [auto, docker, local, none]
        default: '"auto"'
  export:
    arguments: {}
    options: {}
    commands:
      student:
        arguments:
          '1':
            accepts: [text]
            many: true
            default: 'null'
        options:
          --out:
            accepts: [text]
            default: '"student-pack"'
          --sandbox:
            values: [auto, docker, local, none]
            default: '"local"'
      gradescope:
        arguments:
          '1':
            accepts: [text]
            required: true
        options:
          --out:
            accepts: [text]
            default: 'null'
          --server:
            accepts: [text]
            default: 'null'
          --assignment:
            accepts: [text]
            default: 'null'
      prairielearn:
        arguments:
          '1':
            accepts: [text]
            required: true
        options:
          --out:
            accepts: [text]
            default: 'null'
          --image:
            accepts: [text]
            default: '"warpgrade-prairielearn"'
          --server:
            accepts: [text]
            default: 'null'
          --assignment:
            accepts: [text]
            default: 'null'
      autolab:
        arguments:
          '1':
            accepts: [text]
            required: true
        options:
          --out:
            accepts: [text]
            default: 'null'
          --server:
            accepts: [text]
            default: 'null'
          --assignment:
            accepts: [text]
            default: 'null'
      classroom50:
        arguments:
          '1':
            accepts: [text]
            required: true
        options:
          --out:
            accepts: [text]
            default: 'null'
          --server:
            accepts: [text]
            default: 'null'
          --assignment:
            accepts: [text]
            default: 'null'
  image:
    arguments: {}
    options: {}
    commands:
      build:
        arguments: {}
        options:
          --base:
            accepts: [text]
            default: 'null'
