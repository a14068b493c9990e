#define EXPECT_QUOTE(line) #line
#define EXPECT_LINE(line) EXPECT_QUOTE(line)
#define expect(...) \
    ((__VA_ARGS__) ? printf("held " EXPECT_LINE(__LINE__) "\n") : printf("failed " EXPECT_LINE(__LINE__) "\n"))
#define has_type(value, type) __builtin_types_compatible_p(__typeof__(value), type)
