#include "support/folders.h"

#include <dirent.h>
#include <string.h>

int count_entries(const char *folder, const char *part) {
  DIR *listing = opendir(folder);
  if (listing == NULL) {
    return -1;
  }
  int count = 0;
  for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
    count += entry->d_name[0] != '.' && strstr(entry->d_name, part) != NULL;
  }
  closedir(listing);
  return count;
}
