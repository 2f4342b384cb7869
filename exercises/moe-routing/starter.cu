// Route tokens to experts. README.md has the lesson.

const int MOST_EXPERTS = 64;

void choose(const float* scores, int* picks, float* gates, int tokens, int experts) {
    // TODO: write a kernel that finds each token's best two, and launch it.
}

void group(const int* picks, int* starts, int* lists, int tokens, int experts) {
    // TODO: count, scan and place, with a kernel for each.
}
