#include <glib.h>

#include "report/unwind/elf/names.h"
#include "report/unwind/plumbing.h"

static void assert_reads(const char *symbol, const char *expected)
{
    g_autofree char *name = name_readable(symbol);
    g_assert_cmpstr(name, ==, expected);
}

static void test_default_arguments_and_return_type_go(void)
{
    assert_reads("_Z1aINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEEiSt6vectorIT_SaIS7_EE",
                 "a<std::string>(std::vector<std::string>)");
    assert_reads(
        "_Z1bB5cxx11RSt3mapIilSt4lessIiESaISt4pairIKilEEESt10unique_ptrIiSt14default_deleteIiEE",
        "b(std::map<int, long>&, std::unique_ptr<int>)");
}

static void test_chosen_arguments_stay(void)
{
    assert_reads("_Z1cSt3setIiSt4lessIvESaIiEES_IiSt7greaterIiES2_E",
                 "c(std::set<int, std::less<void>>, std::set<int, std::greater<int>>)");
    assert_reads("_Z1d1PIiSaIiEE", "d(P<int, std::allocator<int>>)");
}

static void test_operators_are_no_brackets(void)
{
    assert_reads("_ZN1SptEv", "S::operator->()");
    assert_reads("_ZN1SgtESt6vectorIiSaIiEE", "S::operator>(std::vector<int>)");
    assert_reads("_ZN1SlsISt6vectorIiSaIiEEEEvT_",
                 "S::operator<< <std::vector<int>>(std::vector<int>)");
}

static void test_compiler_suffixes_go(void)
{
    assert_reads("evict.part.0.cold", "evict");
    assert_reads("memcpy@@GLIBC_2.14", "memcpy");
    assert_reads("__GI_raise", "raise");
    assert_reads("main.coldStart", "main.coldStart");
    assert_reads("_Znot_mangled", "_Znot_mangled");
}

static void test_plumbing_is_known_by_its_mangled_name(void)
{
    g_assert_true(plumbing_holds("app", "_ZN4core9panicking9panic_fmt17h0123456789abcdefE"));
    g_assert_true(plumbing_holds("app", "_RNvNtCs4St9_3std9panicking15panic_with_hook"));
    g_assert_true(plumbing_holds("app", "_RNvCs1Y7_7___rustc17rust_begin_unwind"));
    g_assert_true(plumbing_holds("app", "_ZNKSt6vectorIiSaIiEE2atEm"));
    g_assert_true(plumbing_holds("node", "_ZN4node5AbortEv"));
    g_assert_true(plumbing_holds("app", "runtime.raise.abi0"));
    g_assert_true(plumbing_holds("node", "_ZN4nodeL5AbortEv"));
    g_assert_true(plumbing_holds("libc.so.6", NULL));
    g_assert_true(plumbing_holds("[vdso]", NULL));

    g_assert_false(plumbing_holds("app", "_RNvCs4St9_5tiles5evict"));
    g_assert_false(plumbing_holds("app", "_Z5evictSt6vectorIiSaIiEE"));
    g_assert_false(plumbing_holds("app", "_ZN99999999999999999999999stdio"));
    g_assert_false(plumbing_holds("app", NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/names/defaults", test_default_arguments_and_return_type_go);
    g_test_add_func("/names/choices", test_chosen_arguments_stay);
    g_test_add_func("/names/operators", test_operators_are_no_brackets);
    g_test_add_func("/names/suffixes", test_compiler_suffixes_go);
    g_test_add_func("/names/plumbing", test_plumbing_is_known_by_its_mangled_name);
    return g_test_run();
}
