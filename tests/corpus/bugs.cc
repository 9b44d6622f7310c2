/* Seeded bugs in C++; see bugs.c. */

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace shop
{

struct Shape {
    Shape();
    virtual ~Shape() = default;
    virtual int sides() const = 0;
};

struct Square : Shape {
    int sides() const override
    {
        return 4;
    }
};

__attribute__((noinline)) int count_sides(const Shape *shape)
{
    return shape->sides() + 1; /* BUG pure-virtual */
}

Shape::Shape()
{
    volatile int sides = count_sides(this);
    (void)sides;
}

template <typename Key> __attribute__((noinline)) int price(const std::map<Key, int> &list, Key key)
{
    if (list.count(key) == 0)
        throw std::out_of_range("no such article"); /* BUG exception */
    return list.at(key);
}

} // namespace shop

int main(int argc, char **argv)
{
    std::string bug = argc > 1 ? argv[1] : "";
    if (bug == "exception")
        return shop::price<std::string>({}, "tea");
    if (bug == "pure-virtual")
        return shop::Square().sides();
    if (bug == "bad-alloc") {
        std::vector<char> huge(static_cast<size_t>(argc) << 59); /* BUG bad-alloc */
        return huge[static_cast<size_t>(argc)];
    }
    return 0;
}
