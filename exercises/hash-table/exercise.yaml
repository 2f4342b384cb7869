format: 1
title: Count with a hash table
arguments:
  keys:     {dtype: int32, shape: [n]}
  capacity: {dtype: int32}
  slots:    {dtype: int32, shape: [capacity], role: zeroed}
  counts:   {dtype: int32, shape: [capacity], role: zeroed}
correctness: {points: 60}
budgets:
  - counter: global_atomics
    max: 400_000
    points: 10
    advice: One compare-and-swap both claims a slot and says who has it. No lock is needed.
speed:
  size: {cuda: {n: 16_777_216, capacity: 8_388_608}, virtual: {n: 131_072, capacity: 65_536}}
  tiers:
    - {within: 8.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - A compare-and-swap from 0 to your key can return three kinds of value. What does each tell you?
  - Give each key a thread. If 0 comes back, the slot is now yours. If your own key does, another thread has put it there. In both cases you have found your slot.
  - Start at key % capacity. While the compare-and-swap returns neither 0 nor the key, go to (slot + 1) % capacity. Then add 1 to counts[slot] atomically.
