format: 1
advice:
  - {kind: uncoalesced, reason: 'The join does not commute, so each thread must take neighbours.'}
