-- NodeJoin, EnginePlacement, PodPlacement and VolumeMove.
local status = obj.status or {}
local current = {}
for _, condition in ipairs(status.conditions or {}) do
  -- A condition about an earlier spec says nothing about this one.
  if condition.observedGeneration == obj.metadata.generation then
    current[condition.type] = condition
  end
end

if obj.metadata.deletionTimestamp then
  return { status = "Progressing", message = "Deleting" }
end
if current.Synced and current.Synced.reason == "ReconcilePaused" then
  return { status = "Suspended", message = current.Synced.message }
end
for _, name in ipairs({ "Healthy", "Synced" }) do
  local condition = current[name]
  if condition and condition.status == "False" then
    return { status = "Degraded", message = condition.reason .. ": " .. (condition.message or "") }
  end
end
if current.Synced and current.Ready and current.Ready.status == "True" then
  return { status = "Healthy", message = "Ready" }
end
local seen = status.atProvider or {}
return { status = "Progressing", message = seen.step or seen.state or "Waiting for the provider" }
