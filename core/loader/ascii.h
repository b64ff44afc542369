/* Character tests that ignore the program's locale, in which 'I' need not be the capital of 'i'. */
#ifndef CORE_LOADER_ASCII_H
#define CORE_LOADER_ASCII_H

#include <stdbool.h>
#include <string.h>

static inline char ascii_lower(char character) {
  return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

static inline bool ascii_is_letter(char character) {
  return ascii_lower(character) >= 'a' && ascii_lower(character) <= 'z';
}

/* The length of the leading run of letters, digits and characters from `others`. */
static inline size_t ascii_span(const char *text, const char *others) {
  const char *end = text;
  while (ascii_is_letter(*end) || (*end >= '0' && *end <= '9') ||
         (*end != '\0' && strchr(others, *end) != NULL)) {
    end++;
  }
  return (size_t)(end - text);
}

/* Whether the text is such a run, and not empty. */
static inline bool ascii_is_word(const char *text, const char *others) {
  return text[0] != '\0' && text[ascii_span(text, others)] == '\0';
}

static inline bool ascii_has_capital(const char *text) {
  return strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != NULL;
}

/* Whether `text` is `lower` in any letter case. */
static inline bool ascii_matches(const char *text, const char *lower) {
  while (*text != '\0' && ascii_lower(*text) == *lower) {
    text++;
    lower++;
  }
  return *text == '\0' && *lower == '\0';
}

#endif
