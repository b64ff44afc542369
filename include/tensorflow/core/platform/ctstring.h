/* TF_TString: one element of a string tensor, 24 bytes, little-endian.
 *
 * The two lowest bits of the first byte tell its form, and the size is stored above them. A small
 * string holds its bytes, a large one owns a block from malloc, and the other two forms borrow.
 * Owned bytes are followed by a NUL. If memory runs out, a function leaves the string as it was
 * and, if it returns a pointer, returns NULL. */
#ifndef TENSORFLOW_CORE_PLATFORM_CTSTRING_H_
#define TENSORFLOW_CORE_PLATFORM_CTSTRING_H_

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef enum TF_TString_Type {
  TF_TSTR_SMALL = 0,
  TF_TSTR_LARGE = 1,
  TF_TSTR_OFFSET = 2,
  TF_TSTR_VIEW = 3,
  TF_TSTR_TYPE_MASK = 3
} TF_TString_Type;

enum { TF_TString_SmallCapacity = 22 };

typedef struct TF_TString_Small {
  uint8_t size;
  char str[TF_TString_SmallCapacity + 1];
} TF_TString_Small;

typedef struct TF_TString_Large {
  size_t size;
  size_t cap; /* without the NUL */
  char *ptr;
} TF_TString_Large;

typedef struct TF_TString_Offset {
  uint32_t size;
  uint32_t offset; /* from the TF_TString itself */
  uint32_t count;
} TF_TString_Offset;

typedef struct TF_TString_View {
  size_t size;
  const char *ptr;
} TF_TString_View;

typedef struct TF_TString_Raw {
  uint8_t raw[24];
} TF_TString_Raw;

typedef struct TF_TString {
  union {
    TF_TString_Small smll;
    TF_TString_Large large;
    TF_TString_Offset offset;
    TF_TString_View view;
    TF_TString_Raw raw;
  } u;
} TF_TString;

static inline TF_TString_Type TF_TString_GetType(const TF_TString *string) {
  return (TF_TString_Type)(string->u.smll.size & TF_TSTR_TYPE_MASK);
}

static inline size_t TF_TString_GetSize(const TF_TString *string) {
  TF_TString_Type form = TF_TString_GetType(string);
  if (form == TF_TSTR_SMALL) {
    return string->u.smll.size / 4;
  }
  return (form == TF_TSTR_OFFSET ? string->u.offset.size : string->u.view.size) / 4;
}

/* 0 if the bytes are borrowed. */
static inline size_t TF_TString_GetCapacity(const TF_TString *string) {
  TF_TString_Type form = TF_TString_GetType(string);
  if (form == TF_TSTR_SMALL) {
    return TF_TString_SmallCapacity;
  }
  return form == TF_TSTR_LARGE ? string->u.large.cap : 0;
}

static inline const char *TF_TString_GetDataPointer(const TF_TString *string) {
  TF_TString_Type form = TF_TString_GetType(string);
  if (form == TF_TSTR_SMALL) {
    return string->u.smll.str;
  }
  if (form == TF_TSTR_OFFSET) {
    return (const char *)string + string->u.offset.offset;
  }
  return form == TF_TSTR_LARGE ? string->u.large.ptr : string->u.view.ptr;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it cannot follow the form, kept in two bits of size. */

/* Makes undefined bytes an empty string. */
static inline void TF_TString_Init(TF_TString *string) {
  memset(string, 0, sizeof *string);
}

static inline void TF_TString_Dealloc(TF_TString *string) {
  if (TF_TString_GetType(string) == TF_TSTR_LARGE) {
    free(string->u.large.ptr);
    TF_TString_Init(string);
  }
}

/* Not for clients. Moves the first `keep` bytes into a new block with room for `capacity`. */
static inline char *tfp_tstring_enlarge(TF_TString *string, size_t capacity, size_t keep) {
  size_t rounded = capacity | 15;
  char *block = rounded > SIZE_MAX / 4 ? NULL : (char *)malloc(rounded + 1);
  if (block == NULL) {
    return NULL;
  }
  if (keep > 0) {
    memcpy(block, TF_TString_GetDataPointer(string), keep);
  }
  block[keep] = '\0';
  TF_TString_Dealloc(string);
  string->u.large.size = keep * 4 + TF_TSTR_LARGE;
  string->u.large.cap = rounded;
  string->u.large.ptr = block;
  return block;
}

static inline void TF_TString_Reserve(TF_TString *string, size_t capacity) {
  size_t size = TF_TString_GetSize(string);
  if (capacity > TF_TString_SmallCapacity && capacity > TF_TString_GetCapacity(string)) {
    tfp_tstring_enlarge(string, capacity < size ? size : capacity, size);
  }
}

/* Grows at least twofold, so that many appends take linear time. */
static inline void TF_TString_ReserveAmortized(TF_TString *string, size_t capacity) {
  size_t present = TF_TString_GetCapacity(string);
  if (capacity > present) {
    TF_TString_Reserve(string, capacity / 2 < present ? present * 2 : capacity);
  }
}

/* Returns the bytes, which the string now owns. Those beyond the old size are undefined. */
static inline char *TF_TString_ResizeUninitialized(TF_TString *string, size_t size) {
  size_t old_size = TF_TString_GetSize(string);
  size_t keep = old_size < size ? old_size : size;
  if (size <= TF_TString_SmallCapacity) {
    TF_TString resized;
    TF_TString_Init(&resized);
    resized.u.smll.size = (uint8_t)(size * 4);
    if (keep > 0) {
      memcpy(resized.u.smll.str, TF_TString_GetDataPointer(string), keep);
    }
    TF_TString_Dealloc(string);
    *string = resized;
    return string->u.smll.str;
  }
  if (size > TF_TString_GetCapacity(string) && tfp_tstring_enlarge(string, size, keep) == NULL) {
    return NULL;
  }
  string->u.large.size = size * 4 + TF_TSTR_LARGE;
  string->u.large.ptr[size] = '\0';
  return string->u.large.ptr;
}

static inline char *TF_TString_Resize(TF_TString *string, size_t size, char fill) {
  size_t old_size = TF_TString_GetSize(string);
  char *bytes = TF_TString_ResizeUninitialized(string, size);
  if (bytes != NULL && size > old_size) {
    memset(bytes + old_size, fill, size - old_size);
  }
  return bytes;
}

/* Copies borrowed bytes first. */
static inline char *TF_TString_GetMutableDataPointer(TF_TString *string) {
  if (TF_TString_GetType(string) == TF_TSTR_LARGE) {
    return string->u.large.ptr;
  }
  return TF_TString_ResizeUninitialized(string, TF_TString_GetSize(string));
}

/* `data` must not point into the string, here and in TF_TString_AppendN. */
static inline void TF_TString_Copy(TF_TString *string, const char *data, size_t size) {
  char *bytes = TF_TString_ResizeUninitialized(string, size);
  if (bytes != NULL && size > 0) {
    memcpy(bytes, data, size);
  }
}

static inline void TF_TString_AppendN(TF_TString *string, const char *data, size_t size) {
  size_t old_size = TF_TString_GetSize(string);
  TF_TString_ReserveAmortized(string, old_size + size);
  char *bytes = size == 0 ? NULL : TF_TString_ResizeUninitialized(string, old_size + size);
  if (bytes != NULL) {
    memcpy(bytes + old_size, data, size);
  }
}

static inline void TF_TString_Append(TF_TString *string, const TF_TString *tail) {
  TF_TString_AppendN(string, TF_TString_GetDataPointer(tail), TF_TString_GetSize(tail));
}

/* No copy: the bytes must outlive the string. */
static inline void TF_TString_AssignView(TF_TString *string, const char *data, size_t size) {
  TF_TString_Dealloc(string);
  string->u.view.size = size * 4 + TF_TSTR_VIEW;
  string->u.view.ptr = data;
}

/* Copies the bytes that `from` owns, and borrows those that it borrows. */
static inline void TF_TString_Assign(TF_TString *to, const TF_TString *from) {
  if (to == from) {
    return;
  }
  if (TF_TString_GetCapacity(from) > 0) {
    TF_TString_Copy(to, TF_TString_GetDataPointer(from), TF_TString_GetSize(from));
  } else {
    TF_TString_AssignView(to, TF_TString_GetDataPointer(from), TF_TString_GetSize(from));
  }
}

/* Like TF_TString_Assign, but a large string hands over its block and is left empty. */
static inline void TF_TString_Move(TF_TString *to, TF_TString *from) {
  if (to == from || TF_TString_GetType(from) != TF_TSTR_LARGE) {
    TF_TString_Assign(to, from);
    return;
  }
  TF_TString_Dealloc(to);
  *to = *from;
  TF_TString_Init(from);
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

#endif
