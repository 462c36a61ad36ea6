#pragma once

#include <string_view>

namespace gpuinfo {

/// For html.cpp and figure_html.cpp. It names no font or picture that would have to be fetched.
constexpr std::string_view kStyleSheet = R"css(
:root{color-scheme:light dark;--page:#fff;--soft:#f4f6f8;--rule:#dbe0e6;--ink:#1b2129;--dim:#5b6673;
--good:#17753a;--warning:#8f5a00;--bad:#c22a2a;--good-soft:#e7f5ec;--warning-soft:#fdf3dc;
--bad-soft:#fdeaea;--heat:43,115,196;--c0:#2b73c4;--c1:#e07b1a;--c2:#2a9457;--c3:#c9418e;
--c4:#7b57cf;--c5:#119aa8;--c6:#9a8a12;--c7:#6b7684}
@media screen and (prefers-color-scheme:dark){:root{--page:#12161b;--soft:#1b2129;--rule:#303945;
--ink:#e3e8ee;--dim:#9aa6b4;--good:#5fcf86;--warning:#ecb64f;--bad:#ff8078;--good-soft:#14291d;
--warning-soft:#2e2512;--bad-soft:#341a1b;--heat:74,144,226;--c0:#5fa5f5;--c1:#f5a04a;--c2:#55c685;
--c3:#ee7cbb;--c4:#ab90f2;--c5:#45c8d6;--c6:#d3c444;--c7:#a3aebb}}
*{box-sizing:border-box}
html{-webkit-text-size-adjust:100%;-webkit-print-color-adjust:exact;print-color-adjust:exact}
body{max-width:1040px;margin:0 auto;padding:32px 24px 48px;background:var(--page);color:var(--ink);
font:15px/1.5 system-ui,-apple-system,"Segoe UI",Roboto,sans-serif;overflow-wrap:anywhere}
h1{margin:0;font-size:24px;line-height:1.25}
h2{margin:36px 0 12px;padding-bottom:6px;border-bottom:2px solid var(--rule);font-size:18px}
h3,summary{margin:24px 0 8px;font-size:15px;font-weight:700}
summary{margin:10px 0;cursor:pointer}
p{margin:8px 0}
header p{margin:4px 0 20px}
pre,.tree{font:13px/1.45 ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace}
pre{margin:8px 0;padding:8px 12px;border:1px solid var(--rule);border-radius:6px;
background:var(--soft);white-space:pre-wrap}
.bold{font-weight:600}.dim{color:var(--dim)}p.dim{font-size:13px}
.good{color:var(--good)}.warning{color:var(--warning)}.bad{color:var(--bad);font-weight:600}
.entry{margin:12px 0;padding:4px 16px;border:1px solid var(--rule);border-left:4px solid var(--tone);
border-radius:6px;--tone:var(--dim);--tint:var(--soft)}
.is-good{--tone:var(--good);--tint:var(--good-soft)}
.is-warning{--tone:var(--warning);--tint:var(--warning-soft)}
.is-bad{--tone:var(--bad);--tint:var(--bad-soft)}
.entry>p:first-child{font-weight:600}
.badge{margin-right:4px;padding:2px 8px;border-radius:4px;background:var(--tone);color:var(--page);
font-size:.85em;font-weight:700;letter-spacing:.03em;white-space:nowrap}
header+.entry{padding:10px 20px;border:0;border-left:6px solid var(--tone);background:var(--tint)}
header+.entry>p:first-child{font-size:18px}
header+.entry pre{background:var(--page)}
.item{display:list-item;margin:2px 0 2px 20px;color:var(--dim)}
dl{display:grid;grid-template-columns:repeat(auto-fill,minmax(150px,1fr));grid-auto-flow:dense;gap:12px 20px;margin:12px 0 16px}
dl .long{grid-column:span 2}
dt{color:var(--dim);font-size:12px}dd{margin:0;font-weight:500}
.table{margin:10px 0 14px;overflow-x:auto}
table{width:100%;border-collapse:collapse;font-size:14px;font-variant-numeric:tabular-nums}
th,td{padding:5px 14px 5px 0;border-bottom:1px solid var(--rule);text-align:left;vertical-align:top;
white-space:pre;overflow-wrap:normal}
th{color:var(--dim);font-size:12px;font-weight:600}
th:last-child,td:last-child{padding-right:0}
.right{text-align:right}.wrap{white-space:pre-wrap;overflow-wrap:break-word}
.long.wrap{min-width:10em;overflow-wrap:anywhere}
.tree{padding-top:7px}
.bar{display:inline-block;width:72px;height:8px;margin-right:8px;border-radius:4px;background:var(--rule)}
.bar i{display:block;height:8px;border-radius:4px;background:var(--c0)}
.bar+span{display:inline-block;min-width:2.7em}
.matrix table{width:auto}
.matrix th,.matrix td{min-width:52px;padding:4px 8px;border:2px solid var(--page);text-align:center}
.matrix td{background:var(--soft)}
.matrix td.bad{background:var(--bad-soft)}.matrix td.warning{background:var(--warning-soft)}
.matrix tr>:first-child{min-width:0;padding-left:0;background:none;text-align:left}
figure{margin:16px 0 20px}
figure.half{display:inline-block;width:50%;margin:8px 0;padding-right:32px;vertical-align:top}
figcaption{font-size:14px;font-weight:600}
figure>svg{display:block;width:100%}
svg{overflow:visible;font-size:11px}
.plot{width:calc(100% - 58px);margin-left:58px}
.panel{margin:12px 0 6px;color:var(--dim);font-size:13px}.panel b{color:var(--ink)}
.legend{margin:4px 0 8px;color:var(--dim);font-size:12px}
.legend span{margin-right:10px;white-space:nowrap}
.legend i{display:inline-block;width:10px;height:10px;margin-right:4px;border-radius:2px;background:var(--c)}
.c0{--c:var(--c0)}.c1{--c:var(--c1)}.c2{--c:var(--c2)}.c3{--c:var(--c3)}
.c4{--c:var(--c4)}.c5{--c:var(--c5)}.c6{--c:var(--c6)}.c7{--c:var(--c7)}
text{fill:var(--dim)}.end{text-anchor:end}.middle{text-anchor:middle}
.name{fill:var(--ink);font-weight:600}
rect,path,polygon{fill:var(--c)}.band{fill:var(--soft)}.clear{fill:transparent}
.range{opacity:.2}.range:not(:only-of-type){opacity:.05}.outlier{fill:var(--bad)}
polyline{fill:none;stroke:var(--c);stroke-width:1.6;stroke-linejoin:round;vector-effect:non-scaling-stroke}
.grid{stroke:var(--rule)}.tick{stroke:var(--dim)}
.limit{stroke:var(--bad);stroke-dasharray:5 4}.median{stroke:var(--ink);stroke-dasharray:3 3}
@media screen and (max-width:680px){
body{padding:20px 14px 32px}h1{font-size:20px}
header+.entry{padding:6px 14px}header+.entry>p:first-child{font-size:16px}
figure.half{width:100%;padding:0}.roomy{display:none}
.matrix table{font-size:12px}.matrix th,.matrix td{min-width:32px;padding:4px 3px}
.wide thead,.wide td:empty{display:none}
.wide table,.wide tbody{display:block}
.wide tr{display:flex;flex-wrap:wrap;align-items:baseline;gap:0 12px;padding:6px 0;border-bottom:1px solid var(--rule)}
.wide td{padding:0;border:0;text-align:left;white-space:pre-wrap;overflow-wrap:anywhere}
.wide td.good,.wide td.warning,.wide td.bad{order:-1}.wide td:first-child{order:-2;font-weight:600}
.wide td[data-title]::before{content:attr(data-title) " ";color:var(--dim);font-size:12px;font-weight:400}
.bar{width:40px;margin-right:4px}.bar+span{min-width:0}}
@page{margin:14mm}
@media print{
body{max-width:none;padding:0;font-size:12px}table{font-size:11px}pre,.tree{font-size:10px}
th,td{padding:3px 8px 3px 0}th{font-size:10px}.bar{width:36px}.table{overflow:visible}
p.dim,.panel{font-size:11px}h2{margin-top:22px}h2,h3,summary{break-after:avoid}
figure,tr,dl,.entry,.matrix{break-inside:avoid}
summary{list-style:none}::details-content{content-visibility:visible}}
)css";

}  // namespace gpuinfo
