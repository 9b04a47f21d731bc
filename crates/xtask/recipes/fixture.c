/* The smallest module that makes a server write module values, module aux records and key metadata.
 * It needs no header, is for 64-bit Linux, and only saves: no server can load what it writes.
 * FIXTURE.SET key        makes a value of type fixt-ur_e, version 5.
 * FIXTURE.SET key meta   attaches metadata to a key (Redis 8.6 and later). */
#include <stdint.h>
#include <stddef.h>
static int (*api)(const char *, void *);
static void *fn(const char *n) { void *p = 0; api(n, &p); return p; }
#define CALL(ret, name, ...) ((ret (*)(__VA_ARGS__))fn("RedisModule_" name))
static void *type; static int cls;
static void save(void *io, void *v) {
    CALL(void, "SaveUnsigned", void *, uint64_t)(io, 7);
    CALL(void, "SaveSigned", void *, int64_t)(io, -2);
    CALL(void, "SaveFloat", void *, float)(io, 1.5f);
    CALL(void, "SaveDouble", void *, double)(io, 2.5);
    CALL(void, "SaveStringBuffer", void *, const char *, size_t)(io, "hello", 5);
}
static void aux(void *io, int when) { save(io, 0); }
static void meta(void *io, void *v, uint64_t *m) { save(io, 0); }
static void nop(void *v) {}
static int set(void *ctx, void **argv, int argc) {
    void *k = CALL(void *, "OpenKey", void *, void *, int)(ctx, argv[1], 3);
    if (argc == 2) CALL(int, "ModuleTypeSetValue", void *, void *, void *)(k, type, &cls);
    else if (cls > 0) CALL(int, "SetKeyMeta", int, void *, uint64_t)(cls, k, 42);
    CALL(void, "CloseKey", void *)(k);
    return CALL(int, "ReplyWithLongLong", void *, long long)(ctx, cls);
}
int RedisModule_OnLoad(void *ctx, void **argv, int argc) {
    api = *(void **)ctx;
    CALL(void, "SetModuleAttribs", void *, const char *, int, int)(ctx, "fixture", 1, 1);
    static void *tm[11] = {(void *)2, 0, save, 0, 0, 0, nop, 0, aux, (void *)3};
    type = CALL(void *, "CreateDataType", void *, const char *, int, void *)(ctx, "fixt-ur_e", 5, tm);
    static void *km[14] = {(void *)1, (void *)1, [9] = meta};
    if (fn("RedisModule_CreateKeyMetaClass"))
        cls = CALL(int, "CreateKeyMetaClass", void *, const char *, int, void *)(ctx, "Ab-_", 3, km);
    return CALL(int, "CreateCommand", void *, const char *, void *, const char *, int, int, int)(
        ctx, "fixture.set", set, "write", 1, 1, 1);
}
