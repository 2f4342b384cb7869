rng: {is_a_numpy_generator: true}
run:
  parameters:
    '**': {}
answer:
  assert_close:
    parameters:
      '**': {}
  assert_equal:
    parameters:
      '**': {}
  assert_returns:
    parameters:
      expected: {position: 0, by_name: true, required: true}
answer[name]: ndarray
answer.returned: dict
ledger:
  entries:
    gives: [tuple]
  launches:
    gives: [tuple]
  counters:
    gives: [dict]
  timings:
    gives: [tuple]
ledger.counters: [active_lanes, allocations, atomic_conflicts, bank_conflicts, bank_conflicts_per_request,
  barriers, blocks, branches, bytes_to_device, bytes_to_host, constant_replays, constant_requests, control_instructions,
  conversion_instructions, divergent_branches, dram_bytes, excess_sectors, float16_instructions, float32_instructions,
  float64_instructions, flops, global_atomics, global_load_requests, global_load_sectors, global_requests,
  global_sectors, global_store_requests, global_store_sectors, held_device_bytes, hottest_atomics, instructions,
  integer_instructions, l2_sectors, launches, local_bytes, local_requests, local_sectors, memory_instructions,
  move_instructions, occupancy, pageable_bytes, peak_device_bytes, registers, sectors_per_request, shared_atomics,
  shared_bytes, shared_requests, shared_wavefronts, special_instructions, spill_bytes, tensor_instructions,
  thread_instructions, threads, warp_instructions]
entry:
  kind:
    gives: [str]
  size:
    gives: [int]
  stream:
    gives: [int]
  pinned:
    gives: [bool]
  device:
    gives: [int]
  source_device:
    gives: [int]
  kernel:
    gives: [str]
  grid:
    gives: [tuple]
  block:
    gives: [tuple]
entry.kind: [allocate, download, free, launch, upload]
entry.profile.counters: [active_lanes, atomic_conflicts, bank_conflicts, bank_conflicts_per_request, barriers,
  blocks, branches, constant_replays, constant_requests, control_instructions, conversion_instructions,
  divergent_branches, dram_bytes, excess_sectors, float16_instructions, float32_instructions, float64_instructions,
  flops, global_atomics, global_load_requests, global_load_sectors, global_requests, global_sectors, global_store_requests,
  global_store_sectors, hottest_atomics, instructions, integer_instructions, l2_sectors, local_bytes,
  local_requests, local_sectors, memory_instructions, move_instructions, occupancy, registers, sectors_per_request,
  shared_atomics, shared_bytes, shared_requests, shared_wavefronts, special_instructions, spill_bytes,
  tensor_instructions, thread_instructions, threads, warp_instructions]
timing:
  seconds:
    gives: [float]
  first:
    gives: [int]
  last:
    gives: [int]
