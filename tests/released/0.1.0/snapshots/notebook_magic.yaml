'%%warpgrade':
  arguments:
    '1':
      required: true
      accepts: [text]
  options:
    --device:
      default: '"auto"'
      values: [auto, cuda, virtual]
    --sandbox:
      default: '"auto"'
      values: [auto, docker, local, none]
    --seed:
      default: 'null'
      accepts: [integer]
