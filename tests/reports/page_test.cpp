// `report`, in a browser.

#include "db/profiles.hpp"
#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

class Page : public ::testing::Test {
 protected:
  /// What `script` returns, once the page has loaded; or the page's first error.
  std::string in_browser(const std::string& script) const {
    box_.json({"report", "-o", "report.html"});
    const std::string page =
        replace_all(read_file(box_.path("report.html")), "<body>",
                    "<body><script>onerror = (text) => { window.fault ||= text; };</script>");
    box_.write("probe.html", page + fmt::format(R"(<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent).join();
let answer;
try {{ answer = (() => {{ {} }})(); }} catch (error) {{ answer = error; }}
document.documentElement.replaceChildren("[[" + (window.fault ?? answer) + "]]");
</script>)",
                                                script));
    const std::string dom =
        box_.output({"chromium", "--headless", "--no-sandbox", "--disable-gpu",
                     "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                     "--user-data-dir=" + box_.path("browser"), "--dump-dom",
                     "file://" + box_.path("probe.html")});
    return dom.substr(dom.find("[[") + 2, dom.rfind("]]") - dom.find("[[") - 2);
  }

  const Sandbox box_;
};

TEST_F(Page, ShowsSortsAndFilters) {
  // `tile` matters most, and its best value differs.
  for (const int best : {1, 3}) {
    std::string text = "tile,unroll,idle,time_ms,status\n9,1,0,,compile_error\n";
    for (int i = 0; i < 18; ++i) {
      const auto [tile, unroll, idle] = std::tuple(1 + i % 3, 1 + i / 3 % 3, i / 9);
      text += fmt::format("{},{},{},{},ok\n", tile, unroll, idle,
                          best * (1 + std::abs(tile - best)) * (0.5 + 0.5 * unroll));
    }
    box_.json({"import", box_.write(fmt::format("blur__G{}.csv", best), text)});
  }
  for (int i = 0; i < 8; ++i)
    box_.json({"import", "--label", fmt::format("r{}", i),
               box_.write("run.json",
                          fmt::format(R"({{"benchmarks": [{{"name": "blur", "real_time": {}}}]}})",
                                      (i < 4 ? 1000 : 1200) + i % 2))});
  db::Database database(box_.path("test.db"), true);
  db::add_profile(database, 1, database.leaders(1, 1, Objective()).at(0).config,
                  {1,
                   {{metric::dram_bytes, 9e8},
                    {metric::peak_bytes_per_cycle, 1000},
                    {metric::dram_hertz, 1e9},
                    {metric::sm_hertz, 1e9},
                    {metric::executed("ffma"), 1e8},
                    {metric::peak_per_cycle("ffma"), 1e4}}});
  EXPECT_EQ(
      in_browser(R"js(
    const seen = [];
    const devices = () => seen.push(texts("#winners td:nth-child(3)"));
    for (const times of [1, 2]) { all("#winners th button")[3].click(); devices(); }
    byId("filter").value = "g1";
    byId("filter").dispatchEvent(new Event("input"));
    devices();
    all("#winners tbody tr")[0].click();
    seen.push(texts("#across option"), texts("#heat td"), texts("#portability td"), texts("#failures td:nth-child(-n+2)"));
    const light = getComputedStyle(document.body).color;
    byId("theme").click();
    seen.push(light !== getComputedStyle(document.body).color, all("canvas").length, texts("#roofline p").slice(0, 27));
    byId("filter").value = "";
    byId("filter").dispatchEvent(new Event("input"));
    seen.push(texts("#histories td:last-child"), performance.getEntriesByType("resource").length);
    return seen.join("\n");)js"),
      "G1,G3\nG3,G1\nG1\ntile,unroll,idle\n1.00,2.00,3.00,1.50,3.00,4.50,2.00,4.00,6.00\n1.00,3.00,"
      "3.00,1.00\n"
      "compile error,1\ntrue\n4\nIt is bound by DRAM, at 90%\n+20.0%, first bad r4, after r3\n0");
}

TEST_F(Page, NamesStayText) {
  const std::string name = "</script><img src=x onerror=fault=1><!--{data}";
  box_.json({"import", box_.write("a.csv", fmt::format("{0},time_ms\n{0},1\nb,2\n", name)),
             "--workload", name, "--gpu", name});
  EXPECT_EQ(in_browser("return [all('img').length, texts('#winners td:first-child') === " +
                       replace_all(Json(name).compact(), "<", "\\u003c") + "];"),
            "0,true");
}

}  // namespace
}  // namespace warptune::test
