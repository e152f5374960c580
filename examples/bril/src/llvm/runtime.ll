; Bril's checks, printing and arguments, on the C library of a 64-bit Linux.

@rt.s.line = private constant [4 x i8] c"%s\0A\00"
@rt.s.cells = private constant [30 x i8] c"%scannot allocate %lld cells\0A\00"
@rt.s.scalar = private constant [38 x i8] c"%s%lld is not a Unicode scalar value\0A\00"
@rt.s.locale = private constant [8 x i8] c"C.UTF-8\00"
@rt.s.int = private constant [5 x i8] c"%lld\00"
@rt.s.char = private constant [4 x i8] c"%lc\00"
@rt.s.text = private constant [3 x i8] c"%s\00"
@rt.s.ptr = private constant [8 x i8] c"ptr(%p)\00"
@rt.s.null = private constant [8 x i8] c"nullptr\00"
@rt.s.true = private constant [5 x i8] c"true\00"
@rt.s.false = private constant [6 x i8] c"false\00"
@rt.s.nan = private constant [4 x i8] c"NaN\00"
@rt.s.infinity = private constant [9 x i8] c"Infinity\00"
@rt.s.-infinity = private constant [10 x i8] c"-Infinity\00"
@rt.s.fixed = private constant [5 x i8] c"%.*f\00"
@rt.s.scientific = private constant [5 x i8] c"%.*e\00"
@rt.s.zero = private constant [2 x i8] c"0\00"
@rt.s.25 = private constant [3 x i8] c"25\00"

declare ptr @calloc(i64, i64)
declare i32 @dprintf(i32, ptr, ...)
declare void @exit(i32)
declare i32 @fflush(ptr)
declare void @free(ptr)
declare double @llvm.fabs.f64(double)
declare double @log10(double)
declare i64 @mbstowcs(ptr, ptr, i64)
declare i32 @printf(ptr, ...)
declare i32 @putchar(i32)
declare ptr @setlocale(i32, ptr)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare ptr @strchr(ptr, i32)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare i64 @strspn(ptr, ptr)
declare double @strtod(ptr, ptr)
declare i64 @strtoll(ptr, ptr, i32)
declare ptr @__errno_location()

define internal void @rt.requiref(i1 %holds, ptr %format, ptr %message, i64 %number) {
  br i1 %holds, label %pass, label %fail
pass:
  ret void
fail:
  call i32 @fflush(ptr null)
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr %format, ptr %message, i64 %number)
  call void @exit(i32 2)
  unreachable
}

define internal void @rt.require(i1 %holds, ptr %message) {
  call void @rt.requiref(i1 %holds, ptr @rt.s.line, ptr %message, i64 0)
  ret void
}

; `sdiv` has no result for MIN / -1, which Bril wraps. So a / -1 is computed as -a / 1.
define internal i64 @rt.div(i64 %a, i64 %b, ptr %message) {
  %is.valid = icmp ne i64 %b, 0
  call void @rt.require(i1 %is.valid, ptr %message)
  %negates = icmp eq i64 %b, -1
  %negated = sub i64 0, %a
  %dividend = select i1 %negates, i64 %negated, i64 %a
  %divisor = select i1 %negates, i64 1, i64 %b
  %quotient = sdiv i64 %dividend, %divisor
  ret i64 %quotient
}

define internal i32 @rt.int2char(i64 %int, ptr %place) {
  %is.small = icmp ule i64 %int, u0x10FFFF
  %page = lshr i64 %int, 11
  %is.no.surrogate = icmp ne i64 %page, 27
  %is.valid = and i1 %is.small, %is.no.surrogate
  call void @rt.requiref(i1 %is.valid, ptr @rt.s.scalar, ptr %place, i64 %int)
  %char = trunc i64 %int to i32
  ret i32 %char
}

define internal ptr @rt.alloc(i64 %count, ptr %place) {
  %cells = call ptr @calloc(i64 %count, i64 8)
  %is.positive = icmp sgt i64 %count, 0
  %exists = icmp ne ptr %cells, null
  %is.valid = and i1 %is.positive, %exists
  call void @rt.requiref(i1 %is.valid, ptr @rt.s.cells, ptr %place, i64 %count)
  ret ptr %cells
}

define internal void @rt.print.int(i64 %int) {
  call i32 (ptr, ...) @printf(ptr @rt.s.int, i64 %int)
  ret void
}

define internal void @rt.print.bool(i1 %flag) {
  %word = select i1 %flag, ptr @rt.s.true, ptr @rt.s.false
  call i32 (ptr, ...) @printf(ptr @rt.s.text, ptr %word)
  ret void
}

define internal void @rt.print.char(i32 %char) {
  call i32 (ptr, ...) @printf(ptr @rt.s.char, i32 %char)
  ret void
}

define internal void @rt.print.ptr(ptr %pointer) {
  %is.null = icmp eq ptr %pointer, null
  %format = select i1 %is.null, ptr @rt.s.null, ptr @rt.s.ptr
  call i32 (ptr, ...) @printf(ptr %format, ptr %pointer)
  ret void
}

; Writes 17 decimals. C rounds a tie to even, and Bril away from zero. They differ only where the
; exact decimals, of which 1074 are enough, end in a 2 at the 17th place and a 5.
define internal void @rt.print.float(double %x) {
  %rounded = alloca [64 x i8]
  %exact = alloca [1100 x i8]
  %size = call double @llvm.fabs.f64(double %x)
  %is.finite = fcmp olt double %size, 0x7FF0000000000000
  br i1 %is.finite, label %finite, label %other
other:
  %is.nan = fcmp uno double %x, 0.0
  %is.negative = fcmp olt double %x, 0.0
  %infinity = select i1 %is.negative, ptr @rt.s.-infinity, ptr @rt.s.infinity
  %word = select i1 %is.nan, ptr @rt.s.nan, ptr %infinity
  br label %write
finite:
  %log = call double @log10(double %size)
  %order = call double @llvm.fabs.f64(double %log)
  %is.moderate = fcmp olt double %order, 10.0
  %is.zero = fcmp oeq double %x, 0.0
  %is.fixed = or i1 %is.moderate, %is.zero
  %format = select i1 %is.fixed, ptr @rt.s.fixed, ptr @rt.s.scientific
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr %rounded, i64 64, ptr %format, i32 17, double %x)
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr %exact, i64 1100, ptr %format, i32 1074, double %x)
  %exact.point = call ptr @strchr(ptr %exact, i32 46)
  %exact.17th = getelementptr i8, ptr %exact.point, i64 17
  %exact.19th = getelementptr i8, ptr %exact.point, i64 19
  %difference = call i32 @strncmp(ptr %exact.17th, ptr @rt.s.25, i64 2)
  %zeros = call i64 @strspn(ptr %exact.19th, ptr @rt.s.zero)
  %has.25 = icmp eq i32 %difference, 0
  %ends.there = icmp eq i64 %zeros, 1056
  %is.tie = and i1 %has.25, %ends.there
  br i1 %is.tie, label %tie, label %write
tie:
  %point = call ptr @strchr(ptr %rounded, i32 46)
  %last = getelementptr i8, ptr %point, i64 17
  store i8 51, ptr %last
  br label %write
write:
  %text = phi ptr [%word, %other], [%rounded, %finite], [%rounded, %tie]
  call i32 (ptr, ...) @printf(ptr @rt.s.text, ptr %text)
  ret void
}

; Counts the arguments, and makes characters UTF-8. The category 0 is LC_CTYPE.
define internal void @rt.start(i32 %argc, i32 %expected, ptr %message) {
  %given = sub i32 %argc, 1
  %fits = icmp eq i32 %given, %expected
  call void @rt.require(i1 %fits, ptr %message)
  call ptr @setlocale(i32 0, ptr @rt.s.locale)
  ret void
}

define internal ptr @rt.word(ptr %argv, i64 %position) {
  %entry = getelementptr ptr, ptr %argv, i64 %position
  %word = load ptr, ptr %entry
  ret ptr %word
}

; Requires that a number, which ends at `*end`, is the whole word.
define internal void @rt.require.whole(ptr %word, ptr %end, ptr %message) {
  %rest = load ptr, ptr %end
  %next = load i8, ptr %rest
  %has.begun = icmp ne ptr %rest, %word
  %has.ended = icmp eq i8 %next, 0
  %is.whole = and i1 %has.begun, %has.ended
  call void @rt.require(i1 %is.whole, ptr %message)
  ret void
}

define internal i64 @rt.parse.int(ptr %word, ptr %message) {
  %end = alloca ptr
  %errno = call ptr @__errno_location()
  store i32 0, ptr %errno
  %int = call i64 @strtoll(ptr %word, ptr %end, i32 10)
  %error = load i32, ptr %errno
  %fits = icmp eq i32 %error, 0
  call void @rt.require(i1 %fits, ptr %message)
  call void @rt.require.whole(ptr %word, ptr %end, ptr %message)
  ret i64 %int
}

define internal double @rt.parse.float(ptr %word, ptr %message) {
  %end = alloca ptr
  %float = call double @strtod(ptr %word, ptr %end)
  call void @rt.require.whole(ptr %word, ptr %end, ptr %message)
  ret double %float
}

define internal i1 @rt.parse.bool(ptr %word, ptr %message) {
  %from.true = call i32 @strcmp(ptr %word, ptr @rt.s.true)
  %from.false = call i32 @strcmp(ptr %word, ptr @rt.s.false)
  %is.true = icmp eq i32 %from.true, 0
  %is.false = icmp eq i32 %from.false, 0
  %is.valid = or i1 %is.true, %is.false
  call void @rt.require(i1 %is.valid, ptr %message)
  ret i1 %is.true
}

define internal i32 @rt.parse.char(ptr %word, ptr %message) {
  %chars = alloca [2 x i32]
  %count = call i64 @mbstowcs(ptr %chars, ptr %word, i64 2)
  %is.one = icmp eq i64 %count, 1
  call void @rt.require(i1 %is.one, ptr %message)
  %char = load i32, ptr %chars
  ret i32 %char
}
