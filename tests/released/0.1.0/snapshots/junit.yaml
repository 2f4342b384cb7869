elements: [failure message, property name, property value, testcase classname, testcase name, testsuite
    errors, testsuite failures, testsuite name, testsuite skipped, testsuite tests, testsuites errors,
  testsuites failures, testsuites name, testsuites skipped, testsuites tests]
properties: [device, max_score, sandbox, score, seed, status]
cases: [scale.budgets budgets, 'scale.correctness sample::test_a_whole_block[-0.5]', 'scale.correctness
    sample::test_a_whole_block[2]', scale.correctness speed-size, 'scale.correctness test_any_length[1025]',
  'scale.correctness test_any_length[256]', scale.speed speed]
