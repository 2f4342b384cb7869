format: 1
advice:
  - {kind: bank-conflicts, reason: The network's short distances put two lanes in a bank. Shuffles would make the sort much longer to read.}
