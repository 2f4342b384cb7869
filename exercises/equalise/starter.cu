// Equalise an image. README.md has the lesson.

const int GRAYS = 256;

// TODO: write a kernel for each of these three, and launch it.

void count(const unsigned char* image, int* counts, int n) {}

void make_table(const int* counts, unsigned char* table) {}

void remap(const unsigned char* image, const unsigned char* table, unsigned char* out, int n) {}
