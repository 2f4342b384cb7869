gives: [object]
fields:
  format:
    gives: [number]
    always: true
  findings:
    gives: [array]
    items:
      gives: [object]
      fields:
        kind:
          gives: [string]
          always: true
        message:
          gives: [string]
          always: true
        severity:
          gives: [string]
          always: true
        file:
          gives: [string]
          always: true
        line:
          gives: [number]
          always: true
        other_line: {always: true}
        other_file: {always: true}
        kernel:
          gives: [string]
          always: true
        note:
          gives: [string]
          always: true
        other_note:
          gives: [string]
          always: true
        count:
          gives: [number]
          always: true
    always: true
  launches:
    gives: [array]
    items:
      gives: [object]
      fields:
        kernel:
          gives: [string]
          always: true
        grid:
          gives: [array]
          items:
            gives: [number]
          always: true
        block:
          gives: [array]
          items:
            gives: [number]
          always: true
        file:
          gives: [string]
          always: true
        line:
          gives: [number]
          always: true
        device:
          gives: [number]
          always: true
        modelled_seconds:
          gives: [number]
          always: true
        limiter:
          gives: [string]
          always: true
        counters:
          gives: [object]
          fields:
            global_requests:
              gives: [number]
              always: true
            global_load_requests:
              gives: [number]
              always: true
            global_store_requests:
              gives: [number]
              always: true
            global_sectors:
              gives: [number]
              always: true
            global_load_sectors:
              gives: [number]
              always: true
            global_store_sectors:
              gives: [number]
              always: true
            excess_sectors:
              gives: [number]
              always: true
            sectors_per_request:
              gives: [number]
              always: true
            l2_sectors:
              gives: [number]
              always: true
            dram_bytes:
              gives: [number]
              always: true
            shared_requests:
              gives: [number]
              always: true
            shared_wavefronts:
              gives: [number]
              always: true
            bank_conflicts:
              gives: [number]
              always: true
            bank_conflicts_per_request:
              gives: [number]
              always: true
            local_requests:
              gives: [number]
              always: true
            local_sectors:
              gives: [number]
              always: true
            constant_requests:
              gives: [number]
              always: true
            constant_replays:
              gives: [number]
              always: true
            global_atomics:
              gives: [number]
              always: true
            shared_atomics:
              gives: [number]
              always: true
            atomic_conflicts:
              gives: [number]
              always: true
            branches:
              gives: [number]
              always: true
            divergent_branches:
              gives: [number]
              always: true
            active_lanes:
              gives: [number]
              always: true
            barriers:
              gives: [number]
              always: true
            instructions:
              gives: [number]
              always: true
            thread_instructions:
              gives: [number]
              always: true
            integer_instructions:
              gives: [number]
              always: true
            float16_instructions:
              gives: [number]
              always: true
            float32_instructions:
              gives: [number]
              always: true
            float64_instructions:
              gives: [number]
              always: true
            special_instructions:
              gives: [number]
              always: true
            conversion_instructions:
              gives: [number]
              always: true
            tensor_instructions:
              gives: [number]
              always: true
            memory_instructions:
              gives: [number]
              always: true
            warp_instructions:
              gives: [number]
              always: true
            control_instructions:
              gives: [number]
              always: true
            move_instructions:
              gives: [number]
              always: true
            flops:
              gives: [number]
              always: true
            hottest_atomics:
              gives: [number]
              always: true
            registers:
              gives: [number]
              always: true
            shared_bytes:
              gives: [number]
              always: true
            local_bytes:
              gives: [number]
              always: true
            spill_bytes:
              gives: [number]
              always: true
            occupancy:
              gives: [number]
              always: true
            blocks:
              gives: [number]
              always: true
            threads:
              gives: [number]
              always: true
          always: true
        lines:
          gives: [array]
          items:
            gives: [object]
            fields:
              file:
                gives: [string]
                always: true
              line:
                gives: [number]
                always: true
              modelled_seconds:
                gives: [number]
                always: true
              counters:
                gives: [object]
                fields:
                  instructions:
                    gives: [number]
                    always: true
                  thread_instructions:
                    gives: [number]
                    always: true
                  move_instructions:
                    gives: [number]
                    always: true
                  active_lanes:
                    gives: [number]
                    always: true
                  flops:
                    gives: [number]
                  integer_instructions:
                    gives: [number]
                  memory_instructions:
                    gives: [number]
                  float32_instructions:
                    gives: [number]
                  control_instructions:
                    gives: [number]
                  global_requests:
                    gives: [number]
                  l2_sectors:
                    gives: [number]
                  global_sectors:
                    gives: [number]
                  dram_bytes:
                    gives: [number]
                  global_load_requests:
                    gives: [number]
                  global_load_sectors:
                    gives: [number]
                  global_store_requests:
                    gives: [number]
                  global_store_sectors:
                    gives: [number]
                  sectors_per_request:
                    gives: [number]
                always: true
          always: true
    always: true
  not_profiled:
    gives: [array]
    always: true
