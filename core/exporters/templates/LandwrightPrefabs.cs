// A prefab for each asset, with an LOD Group, materials and colliders.
using System;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;
using UnityEngine.Rendering;
using Object = UnityEngine.Object;

namespace Landwright
{
    public static class PrefabBuilder
    {
        const float FieldOfViewDeg = 60; // Vertical. The distances hold for this, at the current LOD bias.

        // Returns a prefab with the asset's name, or else one of the exported model, or else null.
        public static GameObject GetOrCreatePrefab(WorldExport world, AssetEntry asset)
        {
            string path = AssetDatabase.FindAssets("t:Prefab", new[] { "Assets" }).Select(guid => AssetDatabase.GUIDToAssetPath(guid))
                .FirstOrDefault(candidate => Path.GetFileName(candidate) == asset.name + ".prefab");
            if (path == null && asset.lods.Length == 0)
            {
                Debug.LogWarning("Skipped " + asset.name + ": no prefab has that name.");
                return null;
            }
            path = path ?? Path.ChangeExtension(world.directory + asset.file, "lod.prefab");
            if (File.Exists(path)) return AssetDatabase.LoadAssetAtPath<GameObject>(path);
            var root = new GameObject(asset.name);
            var levels = asset.lods.Select(lod => CreateLevel(world, lod, root.transform)).ToArray();
            AddLodGroup(root, asset, levels);
            foreach (var collider in asset.colliders)
                AddCollider(root, collider, levels.Last());
            var prefab = PrefabUtility.SaveAsPrefabAsset(root, path);
            Object.DestroyImmediate(root);
            return prefab;
        }

        static GameObject CreateLevel(WorldExport world, LodEntry lod, Transform parent)
        {
            var level = Object.Instantiate(world.Load<GameObject>(lod.file), parent);
            level.name = "LOD" + (parent.childCount - 1);
            foreach (var renderer in level.GetComponentsInChildren<Renderer>())
                renderer.sharedMaterials = renderer.sharedMaterials.Select(imported => GetOrCreateMaterial(world, lod, imported)).ToArray();
            return level;
        }

        // Returns a copy of an imported material, with what OBJ cannot express. The property names are those of the
        // built-in Standard shader, URP's Lit and HDRP's Lit. A material ignores those that its shader lacks.
        static Material GetOrCreateMaterial(WorldExport world, LodEntry lod, Material imported)
        {
            int index = int.Parse(imported.name.Substring(imported.name.LastIndexOf('_') + 1));
            string file = Path.ChangeExtension(lod.file, index + ".mat");
            if (File.Exists(world.directory + file)) return world.Load<Material>(file);
            var entry = lod.materials[index];
            var normalMap = entry.normal == "" ? null : world.LoadNormalMap(entry.normal);
            if (entry.cutout) world.LoadTexture(entry.color, importer => importer.mipMapsPreserveCoverage = true);
            var material = new Material(imported) { enableInstancing = true };
            foreach (string name in new[] { "_Glossiness", "_Smoothness" })
                material.SetFloat(name, 1 - entry.roughness);
            if (entry.cutout)
            {
                foreach (string name in new[] { "_Mode", "_AlphaClip", "_AlphaCutoffEnable" })
                    material.SetFloat(name, 1);
                material.EnableKeyword("_ALPHATEST_ON");
                material.SetOverrideTag("RenderType", "TransparentCutout");
                material.renderQueue = (int)RenderQueue.AlphaTest;
            }
            if (normalMap != null)
            {
                material.SetTexture(material.HasProperty("_BumpMap") ? "_BumpMap" : "_NormalMap", normalMap);
                material.EnableKeyword("_NORMALMAP");
            }
            AssetDatabase.CreateAsset(material, world.directory + file);
            return material;
        }

        static void AddLodGroup(GameObject root, AssetEntry asset, GameObject[] levels)
        {
            float heightAtOneMeter = QualitySettings.lodBias * asset.size_m / (2 * Mathf.Tan(Mathf.Deg2Rad * FieldOfViewDeg / 2));
            var group = root.AddComponent<LODGroup>();
            // The heights must be at most 1, and descend.
            group.SetLODs(levels.Select((level, index) => new LOD(
                Math.Min(heightAtOneMeter / asset.lods[index].max_distance_m, 1f / (index + 1)),
                level.GetComponentsInChildren<Renderer>())).ToArray());
            group.size = asset.size_m;
        }

        static void AddCollider(GameObject root, ColliderEntry entry, GameObject coarsestLevel)
        {
            if (entry.shape == "capsule")
            {
                var capsule = root.AddComponent<CapsuleCollider>();
                capsule.center = entry.center.ToVector();
                capsule.radius = entry.size[0] / 2;
                capsule.height = entry.size[1];
            }
            else if (entry.shape == "box")
            {
                var box = root.AddComponent<BoxCollider>();
                box.center = entry.center.ToVector();
                box.size = entry.size.ToVector();
            }
            else
                foreach (var filter in coarsestLevel.GetComponentsInChildren<MeshFilter>())
                {
                    var hull = filter.gameObject.AddComponent<MeshCollider>();
                    hull.sharedMesh = filter.sharedMesh;
                    hull.convex = true;
                }
        }
    }
}
