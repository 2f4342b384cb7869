void exclusive_scan(const int* x, int* out, int n) {
    // TODO: launch kernels that scan x into out.
}

void find_repeats(const int* x, int* places, int* count, int n) {
    // TODO: flag each repeat, scan the flags, and write each repeat's index at its sum.
}
