#include "foreign/imports.h"

#include "base/array.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct elf {
  int file;
  uint64_t size;
  ElfW(Shdr) * sections;
  size_t section_count;
  int error;
};

/* To be freed, with a NUL after it. NULL unless all of it is in the file. */
static void *read_part(struct elf *elf, uint64_t offset, uint64_t size) {
  if (offset > elf->size || size > elf->size - offset) {
    return NULL;
  }
  char *part = calloc(size + 1, 1);
  ssize_t count = part == NULL ? -1 : pread(elf->file, part, size, (off_t)offset);
  if (count != (ssize_t)size) {
    elf->error = count < 0 ? errno : elf->error;
    free(part);
    return NULL;
  }
  return part;
}

static bool starts_with(const char *text, const char *lead) {
  return strncmp(text, lead, strlen(lead)) == 0;
}

static bool is_tensorflows_cxx(const char *symbol) {
  /* As they are mangled. */
  static const char *const namespaces[] = {"10tensorflow", "3tsl", "3xla", "15stream_executor"};
  const char *scope = symbol + strspn(symbol, "_ZNKTVIS");
  for (size_t i = 0; starts_with(symbol, "_Z") && i < COUNT_OF(namespaces); i++) {
    if (starts_with(scope, namespaces[i])) {
      return true;
    }
  }
  return false;
}

static void note_symbols(const ElfW(Sym) * symbols, size_t count, const char *names,
                         size_t names_size, struct imports *imports) {
  for (const ElfW(Sym) *symbol = symbols; symbol < symbols + count; symbol++) {
    if (symbol->st_shndx != SHN_UNDEF || symbol->st_name >= names_size) {
      continue;
    }
    const char *name = names + symbol->st_name;
    imports->needs_tensorflow |= starts_with(name, "TF_") || starts_with(name, "TFE_");
    if (imports->cxx_symbol[0] == '\0' && ELF64_ST_BIND(symbol->st_info) != STB_WEAK &&
        is_tensorflows_cxx(name)) {
      snprintf(imports->cxx_symbol, sizeof imports->cxx_symbol, "%s", name);
    }
  }
}

static void read_symbols(struct elf *elf, const ElfW(Shdr) * table, struct imports *imports) {
  const ElfW(Shdr) *strings = &elf->sections[table->sh_link];
  ElfW(Sym) *symbols = read_part(elf, table->sh_offset, table->sh_size);
  char *names = read_part(elf, strings->sh_offset, strings->sh_size);
  if (symbols != NULL && names != NULL) {
    note_symbols(symbols, table->sh_size / sizeof *symbols, names, strings->sh_size, imports);
    /* The names of the libraries that it needs are among the same strings. */
    imports->needs_tensorflow |=
        memmem(names, strings->sh_size, "libtensorflow", strlen("libtensorflow")) != NULL;
  }
  free(symbols);
  free(names);
}

struct imports imports_of(int file) {
  struct imports imports = {0};
  struct stat info;
  ElfW(Ehdr) header;
  ssize_t count = fstat(file, &info) != 0 ? -1 : pread(file, &header, sizeof header, 0);
  if (count != sizeof header || header.e_shentsize != sizeof(ElfW(Shdr))) {
    imports.error = count < 0 ? errno : 0;
    return imports;
  }
  struct elf elf = {file, (uint64_t)info.st_size, NULL, header.e_shnum};
  elf.sections = read_part(&elf, header.e_shoff, elf.section_count * sizeof *elf.sections);
  for (size_t i = 0; elf.sections != NULL && i < elf.section_count; i++) {
    if (elf.sections[i].sh_type == SHT_DYNSYM && elf.sections[i].sh_link < elf.section_count) {
      read_symbols(&elf, &elf.sections[i], &imports);
      break;
    }
  }
  free(elf.sections);
  imports.error = elf.error;
  return imports;
}
