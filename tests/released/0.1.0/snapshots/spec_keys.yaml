accepts: [object]
fields:
  format:
    accepts: [integer, string]
    pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
    required: true
  title:
    accepts: [string]
    minLength: 1
    required: true
  arguments:
    accepts: [object]
    items:
      accepts: [object]
      fields:
        rtol:
          accepts: ['null', number, string]
          pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
          minimum: 0
        atol:
          accepts: ['null', number, string]
          pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
          minimum: 0
        sum_length:
          accepts: [integer, 'null', string]
        dtype:
          accepts: ['null', one of values]
          values: ['"bool"', '"complex128"', '"complex64"', '"float16"', '"float32"', '"float64"', '"int16"',
            '"int32"', '"int64"', '"int8"', '"uint16"', '"uint32"', '"uint64"', '"uint8"']
        shape:
          accepts: [array, 'null']
          items:
            accepts: [integer, string]
        role:
          accepts: [one of values]
          values: ['"in-out"', '"input"', '"output"', '"zeroed"']
          default: '"input"'
        memory:
          accepts: [one of values]
          values: ['"device"', '"host"', '"pinned"']
          default: '"device"'
    required: true
  returns:
    accepts: [one of values]
    values: ['"no"', '"off"', '"on"', '"yes"', 'false', 'true']
    default: 'false'
  requires:
    accepts: [array]
    items:
      accepts: [one of values]
      values: ['"cuda-c++"', '"gufunc"', '"tensor-cores"', '"two-devices"', '"ufunc"']
  library_routines:
    accepts: [one of values]
    values: ['"no"', '"off"', '"on"', '"yes"', 'false', 'true']
    default: 'false'
  correctness:
    accepts: [object]
    fields:
      rtol:
        accepts: ['null', number, string]
        pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
        minimum: 0
      atol:
        accepts: ['null', number, string]
        pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
        minimum: 0
      sum_length:
        accepts: [integer, 'null', string]
      points:
        accepts: [number, string]
        pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
        minimum: 0
        required: true
    required: true
  budgets:
    accepts: [array]
    items:
      accepts: [object]
      fields:
        counter:
          accepts: [one of values]
          values: ['"active_lanes"', '"allocations"', '"atomic_conflicts"', '"bank_conflicts"', '"bank_conflicts_per_request"',
            '"barriers"', '"blocks"', '"branches"', '"bytes_to_device"', '"bytes_to_host"', '"constant_replays"',
            '"constant_requests"', '"control_instructions"', '"conversion_instructions"', '"divergent_branches"',
            '"dram_bytes"', '"excess_sectors"', '"float16_instructions"', '"float32_instructions"', '"float64_instructions"',
            '"flops"', '"global_atomics"', '"global_load_requests"', '"global_load_sectors"', '"global_requests"',
            '"global_sectors"', '"global_store_requests"', '"global_store_sectors"', '"held_device_bytes"',
            '"hottest_atomics"', '"instructions"', '"integer_instructions"', '"l2_sectors"', '"launches"',
            '"local_bytes"', '"local_requests"', '"local_sectors"', '"memory_instructions"', '"move_instructions"',
            '"occupancy"', '"pageable_bytes"', '"peak_device_bytes"', '"registers"', '"sectors_per_request"',
            '"shared_atomics"', '"shared_bytes"', '"shared_requests"', '"shared_wavefronts"', '"special_instructions"',
            '"spill_bytes"', '"tensor_instructions"', '"thread_instructions"', '"threads"', '"warp_instructions"']
          required: true
        max:
          accepts: ['null', number, string]
          pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
          minimum: 0
        min:
          accepts: ['null', number, string]
          pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
          minimum: 0
        points:
          accepts: [number, string]
          pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
          minimum: 0
          required: true
        advice:
          accepts: [string]
          minLength: 1
  speed:
    accepts: ['null', object]
    fields:
      size:
        accepts: [object]
        fields:
          virtual:
            accepts: [object]
            items:
              accepts: [integer, string]
              pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
              minimum: 1
            required: true
          cuda:
            accepts: ['null', object]
            items:
              accepts: [integer, string]
              pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
              minimum: 1
        required: true
      tiers:
        accepts: [array]
        items:
          accepts: [object]
          fields:
            within:
              accepts: [number, object, string]
              pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
              minimum: 1
              fields:
                measured:
                  accepts: [number, string]
                  pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
                  minimum: 1
                  required: true
                modelled:
                  accepts: [number, string]
                  pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
                  minimum: 1
                  required: true
              required: true
            points:
              accepts: [number, string]
              pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
              minimum: 0
              required: true
            needs_budgets:
              accepts: [one of values]
              values: ['"no"', '"off"', '"on"', '"yes"', 'false', 'true']
              default: 'false'
      bytes:
        accepts: [integer, 'null', string]
      flops:
        accepts: [integer, 'null', string]
      cpu_gain:
        accepts: [one of values]
        values: ['"no"', '"off"', '"on"', '"yes"', 'false', 'true']
        default: 'false'
  hints:
    accepts: [array]
    items:
      accepts: [string]
      minLength: 1
  feedback:
    accepts: [one of values]
    values: ['"full"', '"minimal"']
    default: '"full"'
  checks:
    accepts: [one of values]
    values: ['"no"', '"off"', '"on"', '"yes"', 'false', 'true']
    default: 'true'
  host_may_compute:
    accepts: [one of values]
    values: ['"no"', '"off"', '"on"', '"yes"', 'false', 'true']
    default: 'false'
  card:
    accepts: [one of values]
    values: ['"a100"', '"h100"', '"t4"']
    default: '"a100"'
  device_memory:
    accepts: [integer, 'null', string]
    pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)? *([kKmMgG]i?)?[bB]?$
    minimum: 1
  time_limit:
    accepts: [number, string]
    pattern: ^[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$
    minimum: 1
    default: '20.0'
