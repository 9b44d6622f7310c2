#include <glib.h>

#include "report/unwind/elf/names.h"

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

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/names/defaults", test_default_arguments_and_return_type_go);
    g_test_add_func("/names/choices", test_chosen_arguments_stay);
    g_test_add_func("/names/operators", test_operators_are_no_brackets);
    g_test_add_func("/names/suffixes", test_compiler_suffixes_go);
    return g_test_run();
}
