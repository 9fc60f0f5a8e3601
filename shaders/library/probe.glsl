// Wraps a probed shader, whose `main` has become `probe_main`. See playground/glsl/probing.py.
// Which time that the line is reached counts, from 1; or 0 for the last.
uniform highp int probe_wantedPass;
// Where a shader computes a texel lane by lane, only this lane's passes count.
uniform highp int probe_wantedLane;
// 0 to 3, or 4 for the number of passes.
uniform highp int probe_wantedComponent;
highp int probe_passes = 0;
highp int probe_lane = -1;
highp $vector probe_value = $vector(0);
bool probe_isWanted = false;
// Once the shader has discarded its texel.
bool probe_isOver = false;

// These two give a value only so that they may stand before a comma.
bool probe_reach() {
  bool counts = !probe_isOver && (probe_lane < 0 || probe_lane == probe_wantedLane);
  if (counts) probe_passes++;
  return probe_isWanted = counts && (probe_wantedPass == 0 || probe_passes == probe_wantedPass);
}

bool probe_keep(highp $vector value) {
  if (probe_isWanted && !probe_isOver) probe_value = value;
  return true;
}

highp vec4 probe_joined(highp vec4 texel) {
  probe_lane = -1;
  return texel;
}

highp ivec4 probe_joined(highp ivec4 texel) {
  probe_lane = -1;
  return texel;
}

// The shader goes here.
precision highp float;
precision highp int;

$encode

void main() {
  probe_main();
  $vector value = probe_wantedComponent == 4 ? $vector(probe_passes) : probe_value;
  if (probe_wantedComponent == 1) value.x = value.y;
  if (probe_wantedComponent == 2) value.x = value.z;
  if (probe_wantedComponent == 3) value.x = value.w;
  probe_write(value.x);
}
