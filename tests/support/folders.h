/* Looks into folders. It keeps no memory, so tests that watch for leaks can use it. */
#ifndef TESTS_SUPPORT_FOLDERS_H
#define TESTS_SUPPORT_FOLDERS_H

/* How many names that do not start with a dot contain `part`. -1 if the folder cannot be read. */
int count_entries(const char *folder, const char *part);

#endif
